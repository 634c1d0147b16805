package half

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKnownValues(t *testing.T) {
	assert.EqualValues(t, 0x3f80, BF16From(1))
	assert.EqualValues(t, 0xc000, F16From(-2))
	assert.EqualValues(t, 65504, F16To(0x7bff))
	assert.EqualValues(t, 0x1p-24, F16To(1))
	assert.EqualValues(t, 0x7f80, BF16From(1e300))
	assert.EqualValues(t, 0xfc00, F16From(math.Inf(-1)))
	assert.True(t, math.IsNaN(float64(BF16To(BF16From(math.Float64frombits(math.MaxInt64))))))
	assert.True(t, math.IsNaN(float64(F16To(F16From(math.NaN())))))
}

// One float64 step from a tie is where a stop at float32 would round the wrong way.
func TestEveryValueAndTie(t *testing.T) {
	for _, format := range []struct {
		from     func(float64) uint16
		to       func(uint16) float32
		infinity uint16
		beyond   float64 // the value that infinity takes the place of
	}{{BF16From, BF16To, 0x7f80, 0x1p128}, {F16From, F16To, 0x7c00, 0x1p16}} {
		for bits := range format.infinity {
			x, next := float64(format.to(bits)), min(float64(format.to(bits+1)), format.beyond)
			tie := (x + next) / 2
			got := [...]uint16{
				format.from(x), format.from(-x),
				format.from(math.Nextafter(tie, 0)), format.from(tie), format.from(math.Nextafter(tie, next)),
			}
			require.Equal(t, [...]uint16{bits, bits | 0x8000, bits, bits + bits&1, bits + 1}, got)
		}
	}
}
