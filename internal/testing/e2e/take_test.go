package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/internal/build"
)

const lookups = `
cclgen: 1
name: lookups
sizes: {tokens: 3, vocab: 2, slots: 1, experts: 2}
inputs:
  table:   {dtype: f32, shape: [vocab]}
  dealt:   {dtype: f32, shape: [vocab], split: vocab}
  whole:   {dtype: i32, shape: [tokens]}
  split:   {dtype: i32, shape: [tokens], split: tokens}
  rooted:  {dtype: i32, shape: [tokens], root: 1}
  sent:    {dtype: i32, shape: [tokens], split: tokens}
  spared:  {dtype: i32, shape: [tokens]}
  routing: {dtype: i32, shape: [tokens, slots], split: tokens}
outputs:
  of_whole:  {dtype: f32, shape: [tokens], partial: sum}
  of_split:  {dtype: f32, shape: [tokens], split: tokens}
  of_rooted: {dtype: f32, shape: [tokens], root: 1}
  of_sent:   {dtype: f32, shape: [tokens], split: tokens}
  of_spared: {dtype: f32, shape: [tokens]}
steps:
  of_whole:  {take: dealt, at: whole, along: vocab}
  unsigned:  {expr: split, as: u64}
  of_split:  {take: table, at: unsigned, along: vocab}
  of_rooted: {take: table, at: rooted, along: vocab}
  rows:      {dispatch: sent, to: routing, among: experts, chunks: 2}
  of_rows:   {take: table, at: rows, along: vocab}
  of_sent:   {combine: of_rows}
  of_spared: {take: table, at: spared, along: vocab, outside: zero}
  unused:    {take: table, at: spared, along: vocab}
`

func TestAnIDPastTheTableIsAnErrorUnlessTheStepSparesIt(t *testing.T) {
	t.Parallel()
	binary := harness(t, writeRecipe(t, lookups), build.Request{Check: true, Dialect: bothDialects[1]})
	inputs := func(name string, last float64) map[string]tensor {
		ids := func(values ...float64) tensor { return tensor{"I32", []int64{3}, values} }
		table := tensor{"F32", []int64{2}, []float64{10, 20}}
		all := map[string]tensor{
			"table": table, "dealt": table, "routing": {"I32", []int64{3, 1}, []float64{-1, 1, 0}},
			"whole": ids(-5, 1, 0), "split": ids(0, 1, 0), "rooted": ids(-1, 1, 0), "spared": ids(-1, 1, 0),
			"sent": ids(9, 1, 0), // the first row is dropped, so its id is never looked up
		}
		all[name].values[2] = last
		return all
	}
	got := outputsOf(t, binary, inputs("spared", 2), "--ranks", "3")
	assert.Equal(t, []float64{0, 20, 0}, got["of_spared"].values)
	assert.Equal(t, []float64{0, 20, 10}, got["of_rooted"].values)
	assert.Equal(t, []float64{0, 20, 10}, got["of_sent"].values)

	for _, c := range []struct {
		input string
		id    float64
		want  string
	}{
		{"whole", 2, `step of_whole \(recipe.yaml:21\): whole holds the id 2, but size vocab is 2; .*outside: zero`},
		{"split", 7, "unsigned holds the id 7,"},
		{"split", -1, "unsigned holds the id 9223372036854775807 or more,"},
		{"rooted", 3, "rooted holds the id 3,"},
		{"sent", 4, "rows holds the id 4,"},
	} {
		path := filepath.Join(t.TempDir(), "out.safetensors")
		failed := execute(t, binary, "--ranks", "3", "--inputs", writeTensors(t, inputs(c.input, c.id)), "--outputs", path)
		assert.Equal(t, 2, failed.code, failed)
		assert.Regexp(t, c.want, failed.stderr)
		assert.NoFileExists(t, path)
	}
}
