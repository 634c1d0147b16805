package oracle

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTermsOnAMesh(t *testing.T) {
	const recipe = `
sizes: {m: 2, k: 4}
mesh: {dp: 2, tp: ranks / dp}
inputs:
  x: {dtype: i64, shape: [m, k], split: {m: dp, k: tp}}
  p: {dtype: i64, shape: [], partial: {dp: sum, tp: sum}}
outputs: {out: {dtype: i64, %s}}
steps: {%s}`
	for _, c := range []struct {
		output, steps string
		want          []float64
	}{
		{"shape: [m], split: {m: dp}, partial: {tp: sum}", "out: {sum: x, over: k}", []float64{3, 30, 3, 30, 4, 40}},
		{"shape: [k], split: {k: tp}, partial: {dp: sum}", "out: {sum: x, over: m}", []float64{1, 2, 3, 4, 10, 20, 30, 40}},
		{"shape: [], partial: {dp: sum, tp: sum}", "out: {sum: x, over: [m, k]}", []float64{3, 3, 4, 30, 30, 40}},
		{"shape: [], partial: {tp: sum}", "out: {all_reduce: p, across: dp}", []float64{9, 18, 36}},
		{"shape: [], partial: {dp: sum}", "out: {all_reduce: p, across: tp}", []float64{7, 56}},
		{"shape: [], partial: {dp: sum}, root: {tp: 1}", "out: {reduce: p, across: tp, root: 1}", []float64{7, 56}},
		{"shape: [], partial: {tp: sum}, root: {dp: 1}", "g: {gather: x, across: dp, root: 1}, out: {sum: g, over: [m, k]}",
			[]float64{33, 33, 44}},
	} {
		t.Run(c.steps, func(t *testing.T) {
			load(t, 6, fmt.Sprintf(recipe, c.output, c.steps)).
				set("x", 1, 2, 3, 4, 10, 20, 30, 40).set("p", 1, 2, 4, 8, 16, 32).acceptsOnly(c.want...)
		})
	}
}

func TestOnlyTheRootIsJudged(t *testing.T) {
	f := load(t, 3, `
inputs: {p: {dtype: f32, shape: [], partial: max}}
outputs: {out: {dtype: f32, shape: [], root: 2}}
steps: {out: {reduce: p, root: 2}}`).set("p", 1, 7, 3)
	report := f.judge(7)
	require.Equal(t, []int64{1, 1, 0}, []int64{report.Checked(), report.Total, report.Wrong})
	require.Equal(t, 2, f.judge(3).First.Rank)
}

func TestGivenBlocks(t *testing.T) {
	f := load(t, 3, `
sizes: {n: 4}
inputs: {x: {dtype: i32, shape: [n], split: n}}
outputs: {out: {dtype: i64, shape: [], partial: sum}}
steps: {out: {sum: x, over: n}}`).set("x", 1, 2, 4, 8)
	var err error
	f.binding, err = f.program.BindBlocks(3, nil, map[string][]int64{"n": {0, 3, 1}})
	require.NoError(t, err)
	f.acceptsOnly(0, 7, 8)
}

func TestAnyAndAll(t *testing.T) {
	for kind, want := range map[string][]float64{"any": {0, 1, 1, 1}, "all": {0, 0, 1, 1}} {
		load(t, 3, fmt.Sprintf(`
sizes: {m: 4, n: 2}
inputs: {x: {dtype: f32, shape: [m, n], split: n}}
outputs: {out: {dtype: i32, shape: [m]}}
steps: {part: {%s: x, over: n}, out: {all_reduce: part}}`, kind)).
			set("x", 0, negativeZero, 0, 0.25, nan, -3, 2, -2).acceptsOnly(want...)
		load(t, 2, fmt.Sprintf(`
sizes: {m: 4}
inputs: {x: {dtype: bf16, shape: [m], partial: %s}}
outputs: {out: {dtype: bf16, shape: [m]}}
steps: {out: {all_reduce: x}}`, kind)).set("x", 0, 0, nan, 2, negativeZero, 0.25, -3, -2).acceptsOnly(want...)
	}
}

func TestRoundingToFP8(t *testing.T) {
	round := func(dtype, expr string) fixture {
		return load(t, 1, fmt.Sprintf(`
sizes: {n: 4}
inputs: {x: {dtype: f32, shape: [n]}}
outputs: {out: {dtype: f32, shape: [n]}}
steps: {out: {expr: %s, as: %s}}`, expr, dtype))
	}
	f := round("f8e4m3", "x").set("x", 17, 19, 1000, nan)
	f.accepts(16, 20, 448, nan)
	require.EqualValues(t, 4, f.judge(18, 18, nan, 448).Wrong)
	f = round("f8e5m2", "x").set("x", 18, 22, 61439, 61440)
	f.accepts(16, 24, 57344, inf)
	require.EqualValues(t, 4, f.judge(20, 20, inf, 57344).Wrong)

	// A quotient may be off by a rounding, which matters only on a boundary.
	f = round("f8e4m3", "x / 3").set("x", 51, 57, 51.01, 56.99)
	f.accepts(16, 20, 18, 18)
	f.accepts(18, 18, 18, 18)
	require.EqualValues(t, 4, f.judge(20, 16, 16, 20).Wrong)
}

func TestFP8CollectivesRoundOnce(t *testing.T) {
	f := load(t, 5, `
inputs: {p: {dtype: f8e4m3, shape: [], partial: sum}}
outputs: {out: {dtype: f8e4m3, shape: []}}
steps: {out: {all_reduce: p}}`).set("p", 16, 1, 1, 1, 1)
	f.accepts(20)
	f.rejects(16)
}
