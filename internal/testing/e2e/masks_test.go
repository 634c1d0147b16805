package e2e

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/internal/build"
)

func TestFlashDecodingIgnoresWhatLiesPastTheLength(t *testing.T) {
	t.Parallel()
	nan, inf, cache := math.NaN(), math.Inf(1), []int64{1, 1, 3, 2, 1}
	got := outputsOf(t, harness(t, shipped("flash_decoding"), build.Request{}), map[string]tensor{
		"q": {"BF16", []int64{1, 1, 1, 1}, []float64{1}}, "length": {"I32", []int64{1}, []float64{3}},
		"k": {"BF16", cache, []float64{0, 0, 0, nan, inf, nan}},
		"v": {"BF16", cache, []float64{1, 2, 6, nan, -inf, nan}},
	}, "--ranks", "2")
	assert.Equal(t, []float64{3}, got["out"].values)
}

func TestCausalAttentionKeepsALaterValueFromEarlierTokens(t *testing.T) {
	t.Parallel()
	inf, shape := math.Inf(1), []int64{4, 1, 2}
	zeros := tensor{"BF16", shape, make([]float64, 8)}
	got := outputsOf(t, harness(t, shipped("ulysses_attention"), build.Request{}), map[string]tensor{
		"q": zeros, "k": zeros, "v": {"BF16", shape, []float64{2, 0, 4, 0, inf, 0, 1, math.NaN()}},
	}, "--ranks", "2")["out"].values
	assert.Equal(t, []float64{2, 0, 3, 0, inf, 0, inf}, got[:7])
	assert.Equal(t, 7, slices.IndexFunc(got, math.IsNaN))
}
