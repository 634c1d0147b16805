package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
)

// These tests take about 10 GiB each, so none of them is parallel.

type sampledReport struct {
	Verdict  string
	Elements struct{ Checked, Total, Wrong int64 }
	Failures []struct{ Index []int64 }
}

func runWide(t *testing.T, recipe string, edit func(map[string][]byte), verdict string, total int64) sampledReport {
	t.Helper()
	onlyInLongTests(t)
	binary := harness(t, writeRecipe(t, recipe), build.Request{Edit: edit})
	got := execute(t, binary, strings.Fields("--ranks 1 --iters 1 --warmup 0 --case none --timeout 5m --json")...)
	report := decode[sampledReport](t, got.stdout)
	require.Equal(t, verdict, report.Verdict, got)
	assert.Equal(t, total, report.Elements.Total)
	assert.Positive(t, report.Elements.Checked)
	return report
}

func TestATileOfMoreThan2To32Elements(t *testing.T) {
	const elements int64 = 1<<32 + 1000
	recipe := fmt.Sprintf(`
cclgen: 1
name: wide_tile
sizes: {n: %d}
inputs: {x: {dtype: u8, shape: [n], split: n, fill: {uniform: [0, 255]}}}
outputs: {out: {dtype: u8, shape: [n], split: n}}
steps: {out: x + 1}
`, elements)
	t.Run("passes", func(t *testing.T) { runWide(t, recipe, nil, "PASS", elements) })
	t.Run("fails with a 32-bit index", func(t *testing.T) {
		narrow := replacing(t, "(d_x + at)", "(d_x + static_cast<uint32_t>(at))")
		report := runWide(t, recipe, narrow, "FAIL", elements)
		assert.GreaterOrEqual(t, report.Failures[0].Index[0], int64(1<<32))
	})
}

// x differs by slot, or the rows would be read from one copy of each token.
func TestMoreThan2To31DispatchedElements(t *testing.T) {
	const recipe = `
cclgen: 1
name: wide_rows
sizes: {tokens: 37450, slots: 8, experts: 8, hidden: 7168}
inputs:
  x:   {dtype: u8, shape: [tokens, slots, hidden], split: tokens, fill: {uniform: [0, 31]}}
  ids: {dtype: i32, shape: [tokens, slots], split: tokens}
outputs: {out: {dtype: u8, shape: [tokens, hidden], split: tokens}}
steps: {rows: {dispatch: x, to: ids, among: experts}, out: {combine: rows}}
`
	const elements = 37450 * 7168
	t.Run("passes", func(t *testing.T) { runWide(t, recipe, nil, "PASS", elements) })
	t.Run("fails with a 32-bit index", func(t *testing.T) {
		// Only the last 6 of 299,600 rows start past 2^31. With no sign bit, their offsets wrap without a crash.
		const offset = "d_rows_arrival[d_rows_own[i_tokens_local * n_slots + i_slots]] * n_hidden"
		runWide(t, recipe, replacing(t, offset, "(static_cast<int32_t>("+offset+") & INT32_MAX)"), "FAIL", elements)
	})
}

func TestTheMainRecipesPassAtARealModelsSizes(t *testing.T) {
	onlyInLongTests(t)
	for recipe, preset := range map[string]string{
		"moe": "mixtral_8x7b", "groupnorm": "stable_diffusion_vae", "reduce_scatter": "llama3_8b",
	} {
		passes(t, harness(t, shipped(recipe), build.Request{}), "--preset", preset, "--ranks", "4", "--timeout", "300")
	}
}
