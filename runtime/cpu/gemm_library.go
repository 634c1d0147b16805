//go:build !cuda && !hip

package cpu

/*
#cgo linux LDFLAGS: -ldl
const char* cclgen_cpu_describe_gemm(int* failed);
*/
import "C"

import "errors"

// GEMMVariable chooses what multiplies matrices: auto, builtin or onednn. It is read once.
const GEMMVariable = "CCLGEN_GEMM"

// GEMM says what multiplies matrices in this process, or why GEMMVariable cannot be followed.
func GEMM() (string, error) {
	var failed C.int
	text := C.GoString(C.cclgen_cpu_describe_gemm(&failed))
	if failed != 0 {
		return "", errors.New(text)
	}
	return text, nil
}
