package half

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryFP8CodeAndTie(t *testing.T) {
	for _, format := range []struct {
		from              func(float64) uint8
		to                func(uint8) float32
		steps, bias       int // codes to a binade
		largest, overflow uint8
	}{{E4M3From, E4M3To, 8, 7, 0x7e, 0x7e}, {E5M2From, E5M2To, 4, 15, 0x7b, 0x7c}} {
		// The OCP specification's formula, continued past the largest code.
		defined := func(code uint8) float64 {
			exponent, fraction := int(code)/format.steps, float64(int(code)%format.steps)/float64(format.steps)
			if exponent == 0 {
				return math.Ldexp(fraction, 1-format.bias)
			}
			return math.Ldexp(1+fraction, exponent-format.bias)
		}
		for code := range format.largest + 1 {
			x, next := defined(code), defined(code+1)
			require.Equal(t, math.Float64bits(x), math.Float64bits(float64(format.to(code))))
			require.Equal(t, math.Float64bits(-x), math.Float64bits(float64(format.to(code|0x80))))
			tie := (x + next) / 2
			want := [...]uint8{code, code | 0x80, code, min(code+code&1, format.overflow), min(code+1, format.overflow)}
			require.Equal(t, want, [...]uint8{
				format.from(x), format.from(-x),
				format.from(math.Nextafter(tie, 0)), format.from(tie), format.from(math.Nextafter(tie, next)),
			})
		}
		for code := format.overflow + 1; code < 0x80; code++ {
			assert.True(t, math.IsNaN(float64(format.to(code))) && math.IsNaN(float64(format.to(code|0x80))))
		}
		assert.Equal(t, format.overflow, format.from(1e300))
		assert.Equal(t, format.overflow|0x80, format.from(math.Inf(-1)))
		assert.EqualValues(t, 0x7f, format.from(math.NaN()))
	}
	assert.EqualValues(t, 448, E4M3To(0x7e))
	assert.EqualValues(t, math.Inf(-1), E5M2To(0xfc))
}
