package gen

import (
	"errors"

	"github.com/cclgen/cclgen/runtime/program"
)

// deviceCode is what the compiler's back end makes of a program.
type deviceCode struct {
	manifest  program.Manifest
	cuda, hip []byte
	usesBLAS  bool
}

func compileDevice(*program.Program, string) (deviceCode, error) {
	return deviceCode{}, errors.New("this build of cclgen has no compiler back end")
}
