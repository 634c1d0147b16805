// Package half converts to and from the float formats of 16 and 8 bits.
package half

import "math"

const signBit64 = 1 << 63

// BF16From rounds x to the nearest bfloat16, ties to even.
func BF16From(x float64) uint16 {
	// Rounding twice goes wrong only where the first rounding lands on a tie of the second.
	if bits := math.Float32bits(float32(x)); bits&0xffff != 0x8000 && bits<<1 <= 0xff<<24 {
		return uint16((bits + 0x8000) >> 16)
	}
	return narrow(x, 7, 127)
}

// F16From rounds x to the nearest IEEE binary16, ties to even.
func F16From(x float64) uint16 { return narrow(x, 10, 15) }

func narrow(x float64, fraction uint, bias uint64) uint16 {
	sign := uint16(math.Float64bits(x)>>48) & 0x8000
	infinity := (2*bias + 1) << fraction
	if math.IsNaN(x) {
		return sign | uint16(infinity) | 1<<(fraction-1)
	}
	return sign | uint16(min(magnitude(x, fraction, bias), infinity))
}

// magnitude returns the code of |x| in a format whose exponent has no upper limit. It rounds
// straight from float64: a stop at float32 would round twice.
func magnitude(x float64, fraction uint, bias uint64) uint64 {
	bits := math.Float64bits(x) &^ signBit64
	if bits < (1024-bias)<<52 {
		// Adding a number whose last place is the smallest subnormal does the rounding.
		magic := (1024 - bias + 52 - uint64(fraction)) << 52
		return math.Float64bits(math.Float64frombits(bits)+math.Float64frombits(magic)) - magic
	}
	dropped := (52 - fraction) & 63
	bits += 1<<dropped>>1 - 1 + bits>>dropped&1
	return bits>>dropped - (1023-bias)<<fraction
}

// BF16To widens a bfloat16 exactly.
func BF16To(bits uint16) float32 { return math.Float32frombits(uint32(bits) << 16) }

// F16To widens an IEEE binary16 exactly.
func F16To(bits uint16) float32 {
	sign, rest := uint32(bits&0x8000)<<16, uint32(bits&0x7fff)
	switch {
	case rest >= 0x7c00:
		return math.Float32frombits(sign | 0x7f800000 | rest<<13)
	case rest < 0x400:
		return math.Float32frombits(sign | math.Float32bits(float32(rest)*0x1p-24))
	}
	return math.Float32frombits(sign | (rest<<13 + (127-15)<<23))
}
