package half

import "math"

// Codes of the OCP 8-bit floats, without the sign. E4M3 has no infinity, and this one NaN.
const (
	nan8         = 0x7f
	largestE4M3  = 0x7e
	infinityE5M2 = 0x7c
)

// E4M3From rounds x to the nearest f8e4m3, ties to even. All beyond 448, infinity too, gives 448.
func E4M3From(x float64) uint8 { return narrow8(x, 3, 7, largestE4M3) }

// E5M2From rounds x to the nearest f8e5m2, ties to even. From 61440 up that is infinity.
func E5M2From(x float64) uint8 { return narrow8(x, 2, 15, infinityE5M2) }

func narrow8(x float64, fraction uint, bias, overflow uint64) uint8 {
	sign := uint8(math.Float64bits(x)>>56) & 0x80
	if math.IsNaN(x) {
		return sign | nan8
	}
	return sign | uint8(min(magnitude(x, fraction, bias), overflow))
}

// E4M3To widens an f8e4m3 exactly.
func E4M3To(bits uint8) float32 {
	if bits&nan8 == nan8 {
		return E5M2To(bits)
	}
	// Laid over an f16, whose bias is 8 more, it reads 2^8 too small.
	return F16To(uint16(bits&0x80)<<8|uint16(bits&0x7f)<<7) * 0x1p8
}

// E5M2To widens an f8e5m2, which is the upper byte of an f16, exactly.
func E5M2To(bits uint8) float32 { return F16To(uint16(bits) << 8) }
