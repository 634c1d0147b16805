package program_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
)

const sized = `cclgen: 1
name: sized
sizes:
  half: n / 2
  n: 5 * ranks * ranks + 5 * ranks
  rest: n - 10
  g: 1
  c: max(1, div(n, 7) % 3, -g)
  per: 60 / d
  d: 1
  big: d * d
inputs:
  x: {dtype: f32, shape: [n, half], partial: sum}
outputs:
  out: {dtype: f32, shape: [n, half], split: n}
steps:
  sum: {reduce_scatter: x, split: n, chunks: c}
  out: {group_norm: sum, groups: g, of: n}
`

func load(t *testing.T) *program.Program {
	t.Helper()
	p, err := check.Source("sized.yaml", []byte(sized))
	require.NoError(t, err)
	return p
}

func TestBindEvaluatesDefaults(t *testing.T) {
	b, err := load(t).Bind(3, nil)
	require.NoError(t, err)
	assert.Equal(t, map[string]int64{
		"ranks": 3, "n": 60, "half": 30, "rest": 50, "g": 1, "c": 2, "per": 60, "d": 1, "big": 1,
	}, b.Sizes)
	assert.Equal(t, []program.MeshExtent{{Name: program.Ranks, Extent: 3}}, b.Mesh)

	again, err := load(t).Bind(3, b.Sizes)
	require.NoError(t, err)
	assert.Equal(t, b, again)
}

func TestBindOverrides(t *testing.T) {
	p, split := load(t), program.Split{Axis: "n", Dim: program.Ranks}

	b, err := p.Bind(4, map[string]int64{"n": 14})
	require.NoError(t, err)
	assert.EqualValues(t, 7, b.Sizes["half"], "a derived size follows a given one")
	assert.Equal(t, []int64{0, 4, 8, 11, 14}, b.Blocks[split])
	assert.Equal(t, program.Tile{Offset: []int64{8, 0}, Shape: []int64{3, 7}}, b.Tile(p.Outputs[0].Type, 2))
	assert.Equal(t, program.Tile{Offset: []int64{2, 0, 0}, Shape: []int64{1, 14, 7}}, b.Tile(p.Values[0].Type, 2))

	b, err = p.Bind(4, map[string]int64{"n": 3, "half": 0, "rest": 0})
	require.NoError(t, err, "the default of a given size is never evaluated")
	assert.Equal(t, []int64{0, 1, 2, 3, 3}, b.Blocks[split])
}

func TestBindErrors(t *testing.T) {
	for want, given := range map[string]sizes{
		`unknown size "m": the sizes of sized are half, n, rest`:      {"m": 1},
		`size "ranks" is the rank count, 2, and cannot be set to 3`:   {"ranks": 3},
		"size n is -1: a size must be 0 or more":                      {"n": -1},
		"sized.yaml:6:3: size rest is -2":                             {"n": 8},
		"sized.yaml:4:3: size half: 11 / 2 is not exact":              {"n": 11},
		"sized.yaml:9:3: size per: 60 is divided by zero":             {"d": 0},
		"size big: 9223372036854775807 * 9223372036854775807 overflo": {"d": math.MaxInt64, "per": 1},
		"sized.yaml:18:3: out: n = 30 does not divide into 4 equal":   {"g": 4},
		"does not divide into 0 equal groups":                         {"g": 0},
		"sum: chunks is 0: use 1 to 1024":                             {"c": 0},
		"sum: chunks is 1025":                                         {"c": 1025},
		"x: shape [2 4294967296 2147483648] is too large":             {"n": 1 << 32},
		"x: shape [2 72057594037927936 0] is too large":               {"n": 1 << 56, "half": 0},
	} {
		_, err := load(t).Bind(2, given)
		assert.ErrorContains(t, err, want)
	}
	_, err := load(t).Bind(0, nil)
	assert.ErrorContains(t, err, "cannot run on 0 ranks")
}
