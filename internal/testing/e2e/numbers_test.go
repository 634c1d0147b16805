package e2e

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
)

// outputsFor runs an awkward recipe on given inputs. The expected values of these tests owe
// nothing to the oracle.
func outputsFor(t *testing.T, recipe string, inputs map[string]tensor) map[string]tensor {
	t.Helper()
	// The dialect that TestAwkwardRecipesMatchTheOracle builds, which saves a build.
	dialect := bothDialects[slices.Index(glob(t, "testdata", "recipes", "*.yaml"), awkward(recipe))%2]
	return outputsOf(t, harness(t, awkward(recipe), build.Request{Dialect: dialect}), inputs, "--ranks", "2")
}

// onlyLine returns inputs of the recipe scans in which all else is empty.
func onlyLine(line []float64) map[string]tensor {
	n := int64(len(line))
	return map[string]tensor{
		"line": {"F32", []int64{1, n}, line}, "steps": {"I8", []int64{n}, make([]float64, n)},
		"x": {"BF16", []int64{1, 0, 0}, nil}, "votes": {"U8", []int64{11, 1, 0}, nil},
	}
}

func TestTopKPutsNaNFirstAndTheLowerIndexWinsATie(t *testing.T) {
	t.Parallel()
	nan, inf, negativeZero := math.NaN(), math.Inf(1), math.Copysign(0, -1)
	line := []float64{-inf, negativeZero, 1, -nan, 0, inf, -inf, 1, nan, negativeZero, -1}
	got := outputsFor(t, "scans", onlyLine(line))
	assert.Equal(t, []float64{3, 8, 5, 2, 7, 1, 4, 9, 10, 0, 6}, got["leaders"].values)
	// Across ranks, each block is shorter than k, and the slots that it cannot fill must lose even to -inf.
	assert.Equal(t, got["leaders"].values, got["chiefs"].values)
}

func TestALongScanRoundsEachSumOnce(t *testing.T) {
	t.Parallel()
	line := make([]float64, 100_003)
	for i := range line {
		line[i] = 1
	}
	line[0] = 1 << 24 // in f32, adding 1 to this does nothing
	got := outputsFor(t, "scans", onlyLine(line))
	require.Len(t, got["running"].values, len(line))
	for i, sum := range got["running"].values {
		require.Equal(t, float64(float32(1<<24+i)), sum, "at %d", i)
	}
}

func TestKernelsConvertEveryFP8CodeAndTie(t *testing.T) {
	t.Parallel()
	for _, format := range []struct {
		stored, widened   string
		steps, bias       int // codes to a binade
		largest, overflow int
	}{{"e4m3", "back4", 8, 7, 0x7e, 0x7e}, {"e5m2", "back5", 4, 15, 0x7b, 0x7c}} {
		defined := func(code int) float64 {
			exponent, fraction := code/format.steps, float64(code%format.steps)/float64(format.steps)
			if exponent == 0 {
				return math.Ldexp(fraction, 1-format.bias)
			}
			return math.Ldexp(1+fraction, exponent-format.bias)
		}
		var inputs, codes, values []float64
		expect := func(x float64, code int) {
			code = min(code, format.overflow)
			value := defined(code)
			if code > format.largest {
				value = math.Inf(1)
			}
			inputs, codes, values = append(inputs, x, -x), append(codes, float64(code), float64(code|0x80)), append(values, value, -value)
		}
		for code := range format.largest + 1 {
			tie := (defined(code) + defined(code+1)) / 2
			expect(defined(code), code)
			expect(math.Nextafter(tie, 0), code)
			expect(tie, code+code&1)
			expect(math.Nextafter(tie, math.Inf(1)), code+1)
		}
		expect(1e-300, 0)
		expect(1e300, format.overflow)
		expect(math.Inf(1), format.overflow)

		n := len(inputs)
		got := outputsFor(t, "fp8", map[string]tensor{
			"wide": {"F64", []int64{int64(n + 1)}, append(inputs, math.NaN())},
			"a":    {"F8_E4M3", []int64{0, 0}, nil}, "b": {"F8_E5M2", []int64{0, 0}, nil}, "terms": {"F8_E4M3", []int64{2, 0, 0}, nil},
		})
		assert.Equal(t, append(codes, 0x7f), got[format.stored].values)
		assert.Equal(t, values, got[format.widened].values[:n])
		assert.True(t, math.IsNaN(got[format.widened].values[n]))
	}
}
