package cclgenrt

import (
	"github.com/cclgen/cclgen/internal/base/half"
	"github.com/cclgen/cclgen/internal/program"
)

// Element is the Go type of one of the dtypes.
type Element interface {
	float64 | float32 | F16 | BF16 | F8E4M3 | F8E5M2 | int64 | uint64 | int32 | uint32 | int8 | uint8
}

// BF16 holds the bits of a bfloat16. Use ToBF16 to make one from a number.
type BF16 uint16

// F16 holds the bits of an IEEE 754 half-precision float. Use ToF16 to make one from a number.
type F16 uint16

// F8E4M3 holds the bits of an OCP 8-bit float with no infinity, as in PyTorch's float8_e4m3fn. Use
// ToF8E4M3 to make one from a number.
type F8E4M3 uint8

// F8E5M2 holds the bits of an OCP 8-bit float, as in PyTorch's float8_e5m2. Use ToF8E5M2 to make one
// from a number.
type F8E5M2 uint8

// ToBF16 rounds x to the nearest bfloat16, with ties to even.
func ToBF16[T ~float32 | ~float64](x T) BF16 { return BF16(half.BF16From(float64(x))) }

// ToF16 rounds x to the nearest half-precision float, with ties to even.
func ToF16[T ~float32 | ~float64](x T) F16 { return F16(half.F16From(float64(x))) }

// ToF8E4M3 rounds x to the nearest f8e4m3, with ties to even. It saturates at 448 and -448.
func ToF8E4M3[T ~float32 | ~float64](x T) F8E4M3 { return F8E4M3(half.E4M3From(float64(x))) }

// ToF8E5M2 rounds x to the nearest f8e5m2, with ties to even. It overflows to infinity.
func ToF8E5M2[T ~float32 | ~float64](x T) F8E5M2 { return F8E5M2(half.E5M2From(float64(x))) }

// Float32 returns the exact value of x.
func (x BF16) Float32() float32 { return half.BF16To(uint16(x)) }

// Float32 returns the exact value of x.
func (x F16) Float32() float32 { return half.F16To(uint16(x)) }

// Float32 returns the exact value of x.
func (x F8E4M3) Float32() float32 { return half.E4M3To(uint8(x)) }

// Float32 returns the exact value of x.
func (x F8E5M2) Float32() float32 { return half.E5M2To(uint8(x)) }

func dtypeOf[T Element]() program.DType {
	switch any(*new(T)).(type) {
	case float64:
		return program.F64
	case float32:
		return program.F32
	case F16:
		return program.F16
	case BF16:
		return program.BF16
	case F8E4M3:
		return program.F8E4M3
	case F8E5M2:
		return program.F8E5M2
	case int64:
		return program.I64
	case uint64:
		return program.U64
	case int32:
		return program.I32
	case uint32:
		return program.U32
	case int8:
		return program.I8
	default:
		return program.U8
	}
}
