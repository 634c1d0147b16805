package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
)

const gridRecipe = `
cclgen: 1
name: grid
sizes: {n: 7, tokens: 4, hidden: 2, experts: 4, slots: 1}
params: {scale: 1}
mesh: {dp: 2, ep: ranks / dp}
presets: {wide: {n: 12, dp: 3, scale: 5}}
inputs:
  grad: {dtype: f32, shape: [n], partial: {ep: sum}}
  rate: {dtype: f32, shape: [], root: {ep: 0}}
  x:    {dtype: f32, shape: [tokens, hidden], split: {tokens: ep}}
  ids:  {dtype: i32, shape: [tokens, slots], split: {tokens: ep}}
outputs:
  shard:  {dtype: f32, shape: [n], split: {n: ep}}
  scaled: {dtype: f32, shape: [], root: {ep: 0}}
  back:   {dtype: f32, shape: [tokens, hidden], split: {tokens: ep}}
steps:
  shard:  {reduce_scatter: grad, split: n, in_place: true}
  scaled: rate * scale
  rows:   {dispatch: x, to: ids, among: experts}
  back:   {combine: rows}
`

// gridFiles returns flags for inputs of two terms, and a check of the outputs.
func gridFiles(t *testing.T) (flags []string, verify func()) {
	x := tensor{"F32", []int64{2, 1}, []float64{8, 9}}
	inputs := writeTensors(t, map[string]tensor{
		"grad": {"F32", []int64{2, 3}, []float64{1, 2, 3, 10, 20, 30}}, "rate": {"F32", []int64{}, []float64{4}},
		"x": x, "ids": {"I32", []int64{2, 1}, []float64{3, 0}},
	})
	outputs := filepath.Join(t.TempDir(), "outputs.safetensors")
	return []string{"--inputs", inputs, "--outputs", outputs, "--param", "scale=2"}, func() {
		assert.Equal(t, map[string]tensor{
			"shard": {"F32", []int64{3}, []float64{11, 22, 33}}, "scaled": {"F32", []int64{}, []float64{8}}, "back": x,
		}, readTensors(t, outputs))
	}
}

func TestTheHarnessOnAMesh(t *testing.T) {
	t.Parallel()
	binary := harness(t, writeRecipe(t, gridRecipe), build.Request{})
	for args, want := range map[string]string{
		"":                          "n=7 tokens=4 hidden=2 experts=4 slots=1 dp=2 ep=1 ranks=2\n",
		"--size ep=3":               " dp=2 ep=3 ranks=6\n",
		"--preset wide":             "n=12 tokens=4 hidden=2 experts=4 slots=1 dp=3 ep=1 ranks=3\n  preset: wide\n",
		"--preset wide --size dp=1": " dp=1 ep=2 ranks=2\n",
		"--blocks n=0,5,1 --blocks experts=0,0,3": " dp=2 ep=3 ranks=6\n  blocks: experts=0,0,3 n=0,5,1\n",
	} {
		assert.Contains(t, passes(t, binary, strings.Fields(args)...).stdout, want, args)
	}
	assert.Contains(t, passes(t, binary, "--preset", "wide", "--blocks", "n=1,2", "--json").stdout,
		`"n":3,"slots":1,"tokens":4},"blocks":{"n":[1,2]},"preset":"wide","params":{"scale":5}`)
	assert.Contains(t, execute(t, binary, "--help").stdout, "\nPresets: wide\n")

	files, verify := gridFiles(t)
	passes(t, binary, append(files, "--ranks", "4", "--blocks", "n=0,3")...)
	verify()
	refused := execute(t, binary, append(files, "--ranks", "6")...)
	assert.Equal(t, 2, refused.code)
	assert.Contains(t, refused.stderr, `tensor "grad" has 2 terms on its leading axis, but ep is 3 on 6 ranks`)
}

func TestTheGoAPIOnAMesh(t *testing.T) {
	t.Parallel()
	got := execute(t, harness(t, writeRecipe(t, gridRecipe), build.Request{Main: mainOf(t, "grid")}))
	require.Equal(t, []any{0, "ok\n"}, []any{got.code, got.String()})
}
