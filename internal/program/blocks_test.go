package program_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
)

const grid = `cclgen: 1
name: grid
sizes: {heads: 3, width: 4, hidden: heads * width, flat: hidden, n: 5 * tp, at: 0, bound: 64, lag: 1}
mesh: {dp: 2, tp: ranks / dp}
inputs:
  x: {dtype: f32, shape: [heads, width], split: {heads: dp}}
  p: {dtype: bf16, shape: [n], partial: {tp: sum}}
  q: {dtype: f32, shape: [n], split: {n: dp}, root: {tp: at}}
outputs:
  mine: {dtype: f32, shape: [n], split: {n: tp}}
steps:
  merged: {reshape: x, from: [heads, width], into: [hidden]}
  named: {rename: merged, axes: {hidden: flat}}
  mine: {reduce_scatter: p, split: n, max_bytes: bound}
  late: {shift: q, along: n, by: -lag}
`

type (
	sizes  = map[string]int64
	blocks = map[string][]int64
)

func loadGrid(t *testing.T, edits ...string) *program.Program {
	t.Helper()
	p, err := check.Source("grid.yaml", []byte(strings.NewReplacer(edits...).Replace(grid)))
	require.NoError(t, err)
	return p
}

func table(b *program.Binding, axis, dim string) []int64 {
	return b.Blocks[program.Split{Axis: axis, Dim: dim}]
}

func TestMeshDimensionsAreSizes(t *testing.T) {
	p := loadGrid(t)
	b, err := p.Bind(6, sizes{"dp": 3})
	require.NoError(t, err)
	assert.Equal(t, []program.MeshExtent{{Name: "dp", Extent: 3}, {Name: "tp", Extent: 2}}, b.Mesh)
	assert.Subset(t, b.Sizes, sizes{"dp": 3, "tp": 2, "n": 10})
	assert.Len(t, b.Blocks, 5)

	again, err := p.Bind(6, b.Sizes)
	require.NoError(t, err)
	assert.Equal(t, b, again)
}

func TestMisfitNamesRankCounts(t *testing.T) {
	for mesh, want := range map[string]string{
		"{dp: 2, tp: ranks / dp}": "grid.yaml:4:8: the mesh does not fit a rank count of 3 (size tp: 3 / 2 is not exact): use a rank count that fits (2, 4, 6, 8, 10, ...)",
		"{dp: 2, tp: 4}":          "(it is dp = 2 by tp = 4): use a rank count that fits (8), or",
		"{dp: 1000, tp: 3}":       "fits (3000)",
	} {
		_, err := loadGrid(t, "{dp: 2, tp: ranks / dp}", mesh).Bind(3, nil)
		assert.ErrorContains(t, err, want)
	}
}

func TestTiedTables(t *testing.T) {
	b, err := loadGrid(t).Bind(2, nil)
	require.NoError(t, err)
	assert.Equal(t, []int64{0, 8, 12}, table(b, "flat", "dp"), "follows the input's 2 and 1 heads")

	b, err = loadGrid(t).BindBlocks(2, sizes{"heads": 5}, blocks{"flat": {4, 16}, "n.dp": {0, 7}})
	require.NoError(t, err)
	assert.Equal(t, []int64{0, 1, 5}, table(b, "heads", "dp"), "the caller's table spreads backwards")
	assert.Equal(t, []int64{0, 0, 7}, table(b, "n", "dp"))
	assert.Equal(t, []int64{0, 7}, table(b, "n", "tp"), "blocks set the size")

	b, err = loadGrid(t, "split: {heads: dp}}", "root: 0}", "reshape: x", "reshape: y", "steps:\n", "steps:\n  y: {scatter: x, split: {heads: dp}}\n").Bind(2, nil)
	require.NoError(t, err)
	assert.Equal(t, []int64{0, 8, 12}, table(b, "hidden", "dp"), "the smallest axis is dealt")
}

func TestMisalignedBlocksNameOnesThatFit(t *testing.T) {
	p := loadGrid(t, "outputs:\n", "outputs:\n  merged: {dtype: f32, shape: [hidden], split: {hidden: dp}}\n")
	_, err := p.Bind(2, nil)
	assert.EqualError(t, err, "grid.yaml:13:3: merged: blocks of heads = 3 (2,1) do not line up with blocks of hidden = 12: "+
		"use sizes for which heads and hidden are multiples of 2, or only --blocks heads=2,1")
	_, err = p.BindBlocks(2, nil, blocks{"heads": {2, 1}})
	assert.NoError(t, err)
	_, err = p.Bind(2, sizes{"width": 0})
	assert.NoError(t, err, "an empty tensor always lines up")
}

func TestBindRefusesSizesAndBlocks(t *testing.T) {
	for want, c := range map[string]struct {
		sizes
		blocks
	}{
		`blocks for "q": the splits of grid are heads, n.dp, hidden, flat, n.tp`: {nil, blocks{"q": {1, 2}}},
		"2 mesh dimensions: name one, as in --blocks n.dp=... or --blocks n.tp":  {nil, blocks{"n": {1, 2}}},
		"blocks for heads: 3 given, but dp = 2":                                  {nil, blocks{"heads": {1, 1, 1}}},
		"blocks for heads: a length is -1":                                       {nil, blocks{"heads": {4, -1}}},
		"blocks for heads add up to 2, but size heads is given as 3":             {sizes{"heads": 3}, blocks{"heads": {1, 1}}},
		"blocks for n.tp add up to 4, but size n is given as 3":                  {nil, blocks{"n.dp": {1, 2}, "n.tp": {2, 2}}},
		"given twice": {nil, blocks{"heads": {1, 2}, "heads.dp": {2, 1}}},
		"merged: blocks of heads = 3 (1,2) do not line up": {nil, blocks{"hidden": {5, 7}}},
		"(dp is 0)": {sizes{"dp": 0}, nil},
		"grid.yaml:8:3: q: root is 2, but tp = 2":                {sizes{"at": 2}, nil},
		"named: cannot rename hidden = 12 to flat = 13":          {sizes{"flat": 13}, nil},
		"cannot reshape heads * width = 12 elements into hidden": {sizes{"hidden": 11}, nil},
		"one f32 element a rank with tp = 2: use 8 or more":      {sizes{"bound": 7}, nil},
		"late: by is -72057594037927937":                         {sizes{"lag": 1<<56 + 1}, nil},
	} {
		_, err := loadGrid(t).BindBlocks(4, c.sizes, c.blocks)
		assert.ErrorContains(t, err, want)
	}
}
