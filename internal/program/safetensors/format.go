// Package safetensors reads and writes tensor files in pieces. A file is an 8-byte little-endian
// length, a JSON header of that length, and the tensors' raw elements.
package safetensors

import (
	"fmt"
	"math"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

const (
	lengthBytes    = 8
	maxHeaderBytes = 100_000_000 // the format's own limit
	metadataKey    = "__metadata__"
)

//exhaustive:enforce
var dtypeNames = map[program.DType]string{
	program.F64: "F64", program.F32: "F32", program.F16: "F16", program.BF16: "BF16",
	program.I64: "I64", program.U64: "U64", program.I32: "I32", program.U32: "U32",
	program.I8: "I8", program.U8: "U8", program.F8E4M3: "F8_E4M3", program.F8E5M2: "F8_E5M2",
}

// record is a tensor's entry in the header.
type record struct {
	DType   string  `json:"dtype"`
	Shape   []int64 `json:"shape"`
	Offsets []int64 `json:"data_offsets"` // begin and end, from the end of the header
}

func (r record) dtype() (program.DType, bool) {
	for dtype, name := range dtypeNames {
		if name == r.DType {
			return dtype, true
		}
	}
	return "", false
}

func byteSize(dtype program.DType, shape []int64) (int64, error) {
	if slices.ContainsFunc(shape, func(extent int64) bool { return extent < 0 }) {
		return 0, fmt.Errorf("shape %v has a negative extent", shape)
	}
	if slices.Contains(shape, 0) {
		return 0, nil
	}
	size := dtype.Bytes()
	for _, extent := range shape {
		if size > math.MaxInt64/extent {
			return 0, fmt.Errorf("shape %v holds more than 2^63 bytes", shape)
		}
		size *= extent
	}
	return size, nil
}
