package harness

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/safetensors"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

const (
	routedRecipe = `cclgen: 1
name: routed
sizes: {tokens: 6, experts: 4, slots: 2}
inputs:
  x:   {dtype: f32, shape: [tokens], split: tokens}
  ids: {dtype: i32, shape: [tokens, slots], split: tokens}
outputs: {out: {dtype: f32, shape: [tokens], split: tokens}}
steps:
  rows: {dispatch: x, to: ids, among: experts}
  out:  {combine: rows}
`
	// Token t goes to experts t and t + 1, round the four.
	computedOnAMesh = `cclgen: 1
name: computed
sizes: {tokens: 3, experts: 4, slots: 2}
mesh: {ep: 2, copies: ranks / ep}
inputs: {x: {dtype: f32, shape: [tokens], split: {tokens: ep}}}
outputs: {out: {dtype: f32, shape: [tokens], split: {tokens: ep}}}
steps:
  ids:  (index(tokens) + index(slots)) % experts
  rows: {dispatch: x, to: ids, among: experts}
  out:  {combine: rows}
`
)

// routeAndCount returns the label and the rows of a recipe's one dispatch.
func routeAndCount(t *testing.T, recipe, routing string, args ...string) (string, [][]int64, error) {
	t.Helper()
	p, err := check.Source("recipe.yaml", []byte(recipe))
	require.NoError(t, err)
	flags, err := options.Parse(args)
	require.NoError(t, err)
	j := &job{manifest: &program.Manifest{Program: p}, options: flags}
	if err := j.applyRouting(routing); err != nil {
		return "", nil, err
	}
	if err := j.prepare(); err != nil {
		return "", nil, err
	}
	traffic, _, _, err := j.cost()
	require.NoError(t, err)
	require.Len(t, traffic, 1)
	return traffic[0].Routing, traffic[0].Rows, nil
}

func recordIDs(t *testing.T, dtype program.DType, shape []int64, ids ...int64) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ids.safetensors")
	file, err := safetensors.Create(path, []safetensors.Spec{{Name: "topk_ids", DType: dtype, Shape: shape}})
	require.NoError(t, err)
	raw := make([]byte, int64(len(ids))*dtype.Bytes())
	if !dtype.IsFloat() {
		tensor.EncodeInts(raw, dtype, ids)
	}
	require.NoError(t, file.WriteAt("topk_ids", 0, raw))
	require.NoError(t, file.Commit())
	return path
}

func TestSkewsShapeTheTraffic(t *testing.T) {
	// The share of all rows that go to rank 0, which has half of the experts.
	for routing, want := range map[string]float64{"": 0.5, "uniform": 0.5, "zipf": 0.837, "one": 1} {
		label, rows, err := routeAndCount(t, routedRecipe, routing, "--ranks=2", "--size=tokens=20000", "--size=experts=64")
		require.NoError(t, err)
		assert.Contains(t, []string{routing, routing + "uniform"}, label)
		assert.Equal(t, []int64{20000, 20000}, []int64{rows[0][0] + rows[0][1], rows[1][0] + rows[1][1]})
		assert.InDelta(t, want, float64(rows[0][0]+rows[1][0])/40000, 0.02, routing)
	}
	_, rows, err := routeAndCount(t, routedRecipe, "one", "--ranks=4")
	require.NoError(t, err)
	assert.Equal(t, [][]int64{{4, 0, 0, 0}, {4, 0, 0, 0}, {2, 0, 0, 0}, {2, 0, 0, 0}}, rows, "both slots name expert 0")
}

func TestARecordingIsRepeatedOrCut(t *testing.T) {
	path := recordIDs(t, program.I64, []int64{4, 2}, 0, 1, 2, -1, 3, 2, 0, 3)
	label, rows, err := routeAndCount(t, routedRecipe, path, "--ranks=2")
	require.NoError(t, err)
	assert.Equal(t, "file", label)
	assert.Equal(t, [][]int64{{2, 3}, {3, 2}}, rows)

	_, rows, err = routeAndCount(t, routedRecipe, path, "--blocks=tokens=0,2", "--blocks=experts=1,3")
	require.NoError(t, err)
	assert.Equal(t, [][]int64{{0, 0}, {1, 2}}, rows)
}

func TestComputedTrafficStaysWithinTeams(t *testing.T) {
	label, rows, err := routeAndCount(t, computedOnAMesh, "", "--ranks=4")
	require.NoError(t, err)
	assert.Equal(t, "computed", label)
	assert.Equal(t, [][]int64{{3, 0, 1, 0}, {0, 3, 0, 1}, {0, 0, 2, 0}, {0, 0, 0, 2}}, rows)
}

func TestBadRoutingIsRefused(t *testing.T) {
	for routing, message := range map[string]string{
		"zipff": "no such file; give uniform, zipf, one",
		recordIDs(t, program.I32, []int64{1, 2}, 0, 4):   "is 4, but experts is 4",
		recordIDs(t, program.I32, []int64{1, 2}, -2, 0):  "element 0 of",
		recordIDs(t, program.U64, []int64{1, 2}, -1, 0):  "is 18446744073709551615",
		recordIDs(t, program.U8, []int64{1, 3}, 0, 1, 2): "add --size slots=3",
		recordIDs(t, program.I32, []int64{2}, 0, 1):      "has the axes [tokens slots]",
		recordIDs(t, program.I32, []int64{0, 2}):         "save from 1 to",
		recordIDs(t, program.F32, []int64{1, 2}, 0, 0):   "save the expert ids as integers",
	} {
		_, _, err := routeAndCount(t, routedRecipe, routing, "--ranks=2")
		assert.ErrorContains(t, err, message)
	}
	_, _, err := routeAndCount(t, computedOnAMesh, "zipf", "--ranks=2")
	assert.ErrorContains(t, err, "the ids of step rows are computed, by step ids")
}
