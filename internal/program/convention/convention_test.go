package convention

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
)

type (
	sizes  = map[string]int64
	blocks = map[string][]int64
)

const conveyed = `cclgen: 1
name: r
sizes: {tokens: 6, n: 8, lines: 2}
fixed: {wide: 2 * n}
mesh: {dp: lines, tp: ranks / dp}
inputs:
  x: {dtype: f32, shape: [tokens, n], split: {tokens: dp, n: tp}}
  w: {dtype: f32, shape: [wide], split: {wide: tp}}
outputs:
  y: {dtype: f32, shape: [tokens, n], split: {tokens: dp}}
  v: {dtype: f32, shape: [wide], split: {wide: tp}}
steps:
  y: {all_gather: x, across: tp}
  v: w + 1
`

func TestAKernelIsJudgedOnlyOnWhatItIsTold(t *testing.T) {
	p, err := check.Source("r.yaml", []byte(conveyed))
	require.NoError(t, err)
	for _, c := range []struct {
		ranks   int
		sizes   sizes
		blocks  blocks
		refusal string
	}{
		{ranks: 4},
		{ranks: 4, sizes: sizes{"dp": 2}},
		{ranks: 3, sizes: sizes{"lines": 1}},
		{ranks: 4, blocks: blocks{"tokens": {0, 5}, "n": {5, 4}}},
		{ranks: 4, sizes: sizes{"dp": 1}, refusal: "r.yaml:5:8: r_mpi is not told the mesh, .* dp = 1 by tp = 4"},
		{ranks: 3, sizes: sizes{"dp": 3}, refusal: "not told the mesh"},
		{ranks: 4, blocks: blocks{"n": {1, 7}}, refusal: "blocks of n, so it takes them to be 4,4 and cannot know of 1,7"},
		{ranks: 4, blocks: blocks{"wide": {16, 0}}, refusal: "not told the blocks of wide"},
	} {
		binding, err := p.BindBlocks(c.ranks, c.sizes, c.blocks)
		require.NoError(t, err)
		if err := CheckConveyed(p, binding); c.refusal == "" {
			assert.NoError(t, err, c)
		} else {
			assert.Regexp(t, c.refusal, err, c)
		}
	}
}

func TestAFixedSizeFollowsTheOthersAndCannotBeSet(t *testing.T) {
	p, err := check.Source("r.yaml", []byte(conveyed))
	require.NoError(t, err)
	assert.Equal(t, []string{"tokens", "n", "lines", "dp", "tp"}, p.SettableSizes())

	binding, err := p.Bind(4, sizes{"n": 5})
	require.NoError(t, err)
	assert.EqualValues(t, 10, binding.Sizes["wide"])
	_, err = p.Bind(4, binding.Sizes)
	require.NoError(t, err, "a value that agrees, as a tensor's shape gives one")

	const refusal = "r.yaml:4:9: size wide is fixed, at 16 here, but is given as 10"
	_, err = p.Bind(4, sizes{"wide": 10})
	assert.ErrorContains(t, err, refusal)
	_, err = p.BindBlocks(4, nil, blocks{"wide": {5, 5}})
	assert.ErrorContains(t, err, refusal)

	_, err = check.Source("r.yaml", []byte(conveyed+"presets: {big: {wide: 4}}\n"))
	assert.ErrorContains(t, err, "a preset cannot set wide, which is fixed")
}
