package extent_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program/extent"
)

// costOf goes through JSON, as a harness does.
func costOf(t *testing.T, recipe string, ranks int, traffic extent.Traffic) [2]int64 {
	t.Helper()
	p, err := check.Source("r.yaml", []byte("cclgen: 1\nname: r\n"+recipe))
	require.NoError(t, err)
	plan, err := compiler.Compile(p)
	require.NoError(t, err)
	text, err := json.Marshal(plan.Work())
	require.NoError(t, err)
	var work extent.Work
	require.NoError(t, json.Unmarshal(text, &work))
	binding, err := p.Bind(ranks, nil)
	require.NoError(t, err)
	wire, flops := work.Total(binding, traffic)
	return [2]int64{wire, flops}
}

func TestMatmulAndCollective(t *testing.T) {
	const flops = 2 * 10 * 6 * 8
	for _, c := range []struct {
		step, layout string
		ranks        int
		wire         int64
	}{
		{"all_reduce: p", "", 1, 0},
		{"all_reduce: p", "", 4, 360}, // 2 * 3/4 of 60 elements, which travel as f32
		{"all_reduce: p, chunks: 3", "", 4, 360},
		{"all_reduce: p, max_bytes: 64", "", 4, 360},
		{"reduce_scatter: p, split: m", ", split: m", 4, 192}, // a rank that keeps 2 of 10 rows sends 8
		{"reduce_scatter: p, split: m, chunks: 2", ", split: m", 4, 192},
	} {
		assert.Equal(t, [2]int64{c.wire, flops}, costOf(t, `
sizes: {m: 10, n: 6, k: 8}
inputs:
  a: {dtype: bf16, shape: [m, k], split: k}
  b: {dtype: bf16, shape: [n, k], split: k}
outputs:
  out: {dtype: bf16, shape: [m, n]`+c.layout+`}
steps:
  p: {matmul: [a, b], over: k}
  out: {`+c.step+`}
`, c.ranks, nil), c.step)
	}
}

func TestEveryRankCountsItsOwnCopyOfAMatmul(t *testing.T) {
	assert.Equal(t, [2]int64{2 * 4 * 8 * 4, 3 * 2 * 10 * 6 * 8}, costOf(t, `
sizes: {m: 10, n: 6, k: 8}
inputs:
  a: {dtype: f32, shape: [m, k], split: m}
  b: {dtype: f32, shape: [n, k]}
outputs:
  out: {dtype: f32, shape: [m, n]}
steps:
  whole: {all_gather: a}
  out: {matmul: [whole, b], over: k}
`, 3, nil))
}

func TestMoEFollowsItsTraffic(t *testing.T) {
	const moe = `
sizes: {tokens: 8, slots: 2, experts: 4, h: 10, o: 3}
inputs:
  x:   {dtype: bf16, shape: [tokens, h], split: tokens}
  ids: {dtype: i32, shape: [tokens, slots], split: tokens}
  w:   {dtype: bf16, shape: [experts, o, h], split: experts}
outputs:
  out: {dtype: f32, shape: [tokens, o], split: tokens}
steps:
  rows: {dispatch: x, to: ids, among: experts}
  y:    {matmul: [rows, w], over: h}
  out:  {combine: y}
`
	const counts, token, index, home, perRow = (4 + 2 + 2) * 8, 10 * 2, 8, 3 * 4, 2 * 10 * 3
	traffic := func(rows, tokens [][]int64) extent.Traffic {
		return extent.Traffic{"rows": rows, extent.TokensOf("rows"): tokens}
	}
	for name, c := range map[string]struct {
		traffic extent.Traffic
		want    [2]int64
	}{
		// Of a rank's 4 tokens, 5 in 6 have an expert on the other rank: 66.7 bytes.
		"expected": {nil, [2]int64{counts + 67 + 4*index + 4*home, 16 * perRow}},
		"all to one": {traffic([][]int64{{8, 0}, {8, 0}}, [][]int64{{4, 0}, {4, 0}}),
			[2]int64{counts + 4*token + 8*index, 16 * perRow}},
		"some dropped": {traffic([][]int64{{1, 2}, {3, 4}}, [][]int64{{1, 1}, {2, 3}}),
			[2]int64{counts + 2*token + 3*index + 2*home, 10 * perRow}},
		"all stay": {traffic([][]int64{{8, 0}, {0, 8}}, [][]int64{{4, 0}, {0, 4}}), [2]int64{counts, 16 * perRow}},
	} {
		assert.Equal(t, c.want, costOf(t, moe, 2, c.traffic), name)
	}
}
