package tensor

import (
	"encoding/binary"
	"math"

	"github.com/cclgen/cclgen/internal/base/half"
	"github.com/cclgen/cclgen/internal/program"
)

var little = binary.LittleEndian

// DecodeFloats widens len(dst) raw elements of a float dtype.
func DecodeFloats(dst []float64, dtype program.DType, raw []byte) {
	switch dtype {
	case program.I64, program.U64, program.I32, program.U32, program.I8, program.U8: // not floats
	case program.F64:
		for i := range dst {
			dst[i] = math.Float64frombits(little.Uint64(raw[8*i : 8*i+8]))
		}
	case program.F32:
		for i := range dst {
			dst[i] = float64(math.Float32frombits(little.Uint32(raw[4*i : 4*i+4])))
		}
	case program.BF16:
		for i := range dst {
			dst[i] = float64(half.BF16To(little.Uint16(raw[2*i : 2*i+2])))
		}
	case program.F8E4M3:
		for i := range dst {
			dst[i] = float64(half.E4M3To(raw[i]))
		}
	case program.F8E5M2:
		for i := range dst {
			dst[i] = float64(half.E5M2To(raw[i]))
		}
	case program.F16:
		for i := range dst {
			dst[i] = float64(half.F16To(little.Uint16(raw[2*i : 2*i+2])))
		}
	}
}

// EncodeFloats rounds values to a float dtype and stores them in raw.
func EncodeFloats(raw []byte, dtype program.DType, values []float64) {
	switch dtype {
	case program.I64, program.U64, program.I32, program.U32, program.I8, program.U8: // not floats
	case program.F64:
		for i, v := range values {
			little.PutUint64(raw[8*i:8*i+8], math.Float64bits(v))
		}
	case program.F32:
		for i, v := range values {
			little.PutUint32(raw[4*i:4*i+4], math.Float32bits(float32(v)))
		}
	case program.BF16:
		for i, v := range values {
			little.PutUint16(raw[2*i:2*i+2], half.BF16From(v))
		}
	case program.F8E4M3:
		for i, v := range values {
			raw[i] = half.E4M3From(v)
		}
	case program.F8E5M2:
		for i, v := range values {
			raw[i] = half.E5M2From(v)
		}
	case program.F16:
		for i, v := range values {
			little.PutUint16(raw[2*i:2*i+2], half.F16From(v))
		}
	}
}

// DecodeInts widens len(dst) raw elements of an integer dtype. A u64 is held by its bits.
func DecodeInts(dst []int64, dtype program.DType, raw []byte) {
	switch dtype.Bytes() {
	case 8:
		for i := range dst {
			dst[i] = int64(little.Uint64(raw[8*i:]))
		}
	case 4:
		for i := range dst {
			dst[i] = int64(little.Uint32(raw[4*i:]))
		}
	default:
		for i := range dst {
			dst[i] = int64(raw[i])
		}
	}
	if shift := 64 - 8*dtype.Bytes(); shift > 0 && !dtype.IsUnsigned() {
		for i, v := range dst {
			dst[i] = v << shift >> shift
		}
	}
}

// EncodeInts stores the low bits of values in raw as an integer dtype.
func EncodeInts(raw []byte, dtype program.DType, values []int64) {
	switch dtype.Bytes() {
	case 8:
		for i, v := range values {
			little.PutUint64(raw[8*i:], uint64(v))
		}
	case 4:
		for i, v := range values {
			little.PutUint32(raw[4*i:], uint32(v))
		}
	default:
		for i, v := range values {
			raw[i] = byte(v)
		}
	}
}

// IntRange returns the least and greatest value of an integer dtype. A u64 is held by its bits.
func IntRange(dtype program.DType) (least, greatest int64) {
	shift := 64 - 8*dtype.Bytes()
	if dtype.IsUnsigned() {
		return 0, int64(uint64(math.MaxUint64) >> shift)
	}
	return int64(math.MinInt64) >> shift, int64(math.MaxInt64) >> shift
}

// ToInt rounds x to an integer dtype: ties to even, saturating, and NaN gives 0.
func ToInt(dtype program.DType, x float64) int64 {
	least, greatest := IntRange(dtype)
	x = math.RoundToEven(x)
	switch {
	case math.IsNaN(x):
		return 0
	case x <= float64(least):
		return least
	case x >= float64(uint64(greatest)):
		return greatest
	case dtype == program.U64:
		return int64(uint64(x))
	}
	return int64(x)
}

// Round returns the value of a float dtype that is nearest to x.
func Round(dtype program.DType, x float64) float64 {
	switch dtype {
	case program.F64, program.I64, program.U64, program.I32, program.U32, program.I8, program.U8:
	case program.F32:
		return float64(float32(x))
	case program.BF16:
		return float64(half.BF16To(half.BF16From(x)))
	case program.F16:
		return float64(half.F16To(half.F16From(x)))
	case program.F8E4M3:
		return float64(half.E4M3To(half.E4M3From(x)))
	case program.F8E5M2:
		return float64(half.E5M2To(half.E5M2From(x)))
	}
	return x
}
