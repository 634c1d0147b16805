package oracle

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/program"
)

const routed = `
sizes: {tokens: 3, slots: 2, experts: 3, hidden: 2}
inputs:
  x:    {dtype: f32, shape: [hidden, tokens], split: tokens}
  ids:  {dtype: i32, shape: [tokens, slots], split: tokens}
  gate: {dtype: f32, shape: [slots, tokens], split: tokens}
  bias: {dtype: i32, shape: [experts], split: experts}
outputs: {out: {dtype: f32, shape: [tokens, hidden], split: tokens}}
steps:
  twice: x * 2 + 1000 * index(tokens)
  rows:  {dispatch: twice, to: ids, among: experts}
  h:     rows + bias + 100 * index(experts) + 10000 * index(slots)
  out:   {combine: h, weights: gate}`

func TestRowsSeeTheirOwnExpert(t *testing.T) {
	for ranks := 1; ranks <= 4; ranks++ {
		f := load(t, ranks, routed).set("x", 1, 2, 3, 4, 5, 6).set("bias", 10, 20, 30).
			set("ids", 2, 0, -1, -1, 2, -1).set("gate", 1, nan, 2, 3, nan, nan)
		f.accepts(232+3*10012, 238+3*10018, 0, 0, 2*2236, 2*2242)
		f.rejects(232+3*10012, 238+3*10018, nan, 0, 2*2236, 2*2242)
		f.rejects(232, 238, 0, 0, 2*2236, 2*2242)
	}
}

func TestATokenTravelsOnceToEachRankThatItReaches(t *testing.T) {
	// Rank 0 has tokens 0 and 1, and experts 0 and 1.
	f := load(t, 2, routed).set("ids", 0, 1, 2, -1, 1, 0)
	dispatch := program.ValueID(slices.IndexFunc(f.program.Values, func(v program.Value) bool { return v.Name == "rows" }))
	rows, err := f.Traffic(t.Context(), dispatch)
	require.NoError(t, err)
	require.Equal(t, [][]int64{{2, 1}, {2, 0}}, rows)
	tokens, err := f.TokenTraffic(t.Context(), dispatch)
	require.NoError(t, err)
	require.Equal(t, [][]int64{{1, 1}, {1, 0}}, tokens)
}

func TestIDOutOfRange(t *testing.T) {
	for _, id := range []float64{3, -2} {
		_, err := load(t, 1, routed).set("ids", 0, 1, 0, id, 0, 1).verify(0, 0, allZeros)
		require.ErrorContains(t, err, "ids[1, 1] is")
		require.ErrorContains(t, err, "size experts is 3")
	}
}

func TestGroupNormOfRows(t *testing.T) {
	f := load(t, 2, `
sizes: {tokens: 3, slots: 1, experts: 2, hidden: 4}
inputs:
  x:   {dtype: f32, shape: [tokens, hidden], split: tokens}
  ids: {dtype: i32, shape: [tokens, slots], split: tokens}
outputs: {out: {dtype: f32, shape: [tokens, hidden], split: tokens}}
steps:
  rows:   {dispatch: x, to: ids, among: experts}
  normed: {group_norm: rows, groups: 2, of: hidden, eps: 0}
  out:    {combine: normed}`).set("ids", 1, 0, 1).set("x", 1, 2, 9, 3, 7, 5, 4, 8, 0, 6, 2, 4)
	f.accepts(-1, 1, 1, -1, 1, -1, -1, 1, -1, 1, -1, 1)
	f.rejects(-1, 1, 1, -1, -1, 1, 1, -1, -1, 1, -1, 1)
}
