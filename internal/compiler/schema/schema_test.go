package schema

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
)

// validator reads YAML as an editor would, with a library's idea of its types.
func validator(t *testing.T) func(text string) error {
	text, err := JSON()
	require.NoError(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("recipe.json", document))
	schema, err := compiler.Compile("recipe.json")
	require.NoError(t, err)
	return func(text string) error {
		var value any
		require.NoError(t, yaml.Unmarshal([]byte(text), &value), text)
		asJSON, err := json.Marshal(value)
		require.NoError(t, err)
		value, err = jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		require.NoError(t, err)
		return schema.Validate(value)
	}
}

func checkerError(text string) error {
	_, err := check.Source("r.yaml", []byte(text))
	return err
}

func TestEveryRecipeInTheRepositoryIsValid(t *testing.T) {
	validate := validator(t)
	for _, root := range []string{"../../../recipes", "../../../testdata", "../../tools/starter"} {
		found := 0
		require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".yaml" {
				return err
			}
			text, err := os.ReadFile(path)
			assert.NoError(t, validate(string(text)), path)
			found++
			return err
		}))
		assert.NotZero(t, found, root)
	}
}

const sound = `cclgen: 1
name: sound
sizes: {n: 8, m: 2 * n, k: 2}
params: {scale: 2}
inputs:
  x: {dtype: f32, shape: [n, m], partial: sum, fill: {uniform: [0, 1]}}
  i: {dtype: i32, shape: [n], fill: {ids: m, skew: zipf}}
outputs: {y: {dtype: f32, shape: [n], split: n}}
steps:
  total: {reduce_scatter: x, split: n, in_place: true, chunks: 2, accumulate: native}
  square: {matmul: [total, total], over: m}
  y: square * scale
`

func edited(t *testing.T, from, to string) string {
	require.Contains(t, sound, from)
	return strings.Replace(sound, from, to, 1)
}

func TestBothRefuseBrokenRecipes(t *testing.T) {
	validate := validator(t)
	for _, edit := range [][2]string{
		{"cclgen: 1", "cclgen: 2"}, {"cclgen: 1\n", ""}, {"name: sound\n", ""}, {"sound", "two words"},
		{"params", "parms"}, {"n: 8", "n: -8"}, {"n: 8", "n: 8.5"}, {"n: 8", "n: [8]"}, {"n: 8", "n: 8, 2d: 1"},
		{"scale: 2", "scale: big"}, {"f32", "f33"}, {"f32", "fp8"}, {"dtype: f32, ", ""}, {"shape: [n, m], ", ""},
		{"[n, m]", "[8, 16]"}, {"[n, m]", "[n, n]"}, {"partial: sum", "partial: mean"},
		{"partial: sum", "partial: sum, split: n"}, {"[0, 1]", "[0]"}, {"[0, 1]", "[0, 1], constant: 1"},
		{"[0, 1]", "[0, 1], skew: one"}, {"{uniform: [0, 1]}", "{}"}, {"split: n}}", "split: n, fill: {constant: 1}}}"},
		{"{y: {dtype: f32, shape: [n], split: n}}", "{}"}, {"reduce_scatter", "scatter"}, {"x, split: n,", "x,"},
		{"reduce_scatter", "all_reduce"}, {"chunks: 2", "chunks: 0"}, {"chunks: 2", "all_gather: x"},
		{"chunks: 2", "max_bytes: 0"}, {"params:", "mesh: {dp: 0}\nparams:"}, {"params:", "presets: {big: 4}\nparams:"},
		{"params:", "presets: {big: {n: m}}\nparams:"}, {"shape: [n], fill", "shape: [n], root: -1, fill"},
		{"square * scale", "{concat: [square], along: n, into: m}"}, {"square * scale", "{rename: square, axes: n}"},
		{"params:", "cases: {c: {x: {share: 0.5}}}\nparams:"}, {"params:", "cases: {c: {x: {scale: 2, constant: 1}}}\nparams:"},
		{"square * scale", "{top_k: total, over: [n, m], into: k}"}, {"native", "double"}, {"zipf", "steep"},
		{"true", "maybe"}, {"[total, total]", "total"}, {"matmul: [total, total], ", ""}, {"square * scale", "[square]"},
	} {
		text := edited(t, edit[0], edit[1])
		assert.Error(t, checkerError(text), "the checker on %q", edit)
		assert.Error(t, validate(text), "the schema on %q", edit)
	}
}

func TestBothAcceptOtherSpellings(t *testing.T) {
	validate, words := validator(t), check.Words()
	edits := [][2]string{
		{"", ""}, {"cclgen: 1", `cclgen: "1"`}, {"n: 8", `n: "8"`}, {"n: 8", "n: 4_096"}, {"scale: 2", "scale: 1e-5"},
		{"scale: 2", `scale: "-.5"`}, {"true", "Yes"}, {"chunks: 2", "chunks: n"}, {"over: m", "over: [m]"},
		{"square * scale", "{expr: square, as: BF16}"}, {"{uniform: [0, 1]}", "{constant: scale}"},
		{"params:", "mesh: {tp: ranks}\npresets: {7b: {n: 16, tp: 2, scale: 0.5}}\nparams:"}, {"chunks: 2", "max_bytes: 1.5 MiB"},
		{"x, split: n,", "x, split: {n: ranks}, across: ranks,"}, {"shape: [n], fill", "shape: [n], root: {ranks: 0}, fill"},
		{"square * scale", "{shift: square, along: n, by: -1}\n  b: {top_k: total, over: m, into: k}\n  c: {max: b.value, over: k}"},
		{"params:", "cases: {large: false, c: {scale: 3, x: {constant: -inf, share: 0.5, lone: true, where: i}}}\nparams:"},
		{"inputs:\n", "inputs:\n  a: &a {dtype: u8, shape: []}\n  b: {<<: *a, fill: {constant: 1}}\n"},
	}
	for _, dtype := range slices.Concat(words.DTypes, words.DTypeAliases) {
		edits = append(edits, [2]string{"f32, shape: [n],", dtype + ", shape: [n],"},
			[2]string{"f32, shape: [n],", "torch." + strings.ToUpper(dtype) + ", shape: [n],"})
	}
	for _, edit := range edits {
		text := edited(t, edit[0], edit[1])
		assert.NoError(t, checkerError(text), "the checker on %q", edit)
		assert.NoError(t, validate(text), "the schema on %q", edit)
	}
}

func TestEveryProbeIsValid(t *testing.T) {
	validate := validator(t)
	for _, step := range check.Words().Steps {
		assert.NoError(t, validate(string(step.Probe.Recipe("f32"))), "the forms of the keys of %s refuse its probe", step.Name)
	}
}
