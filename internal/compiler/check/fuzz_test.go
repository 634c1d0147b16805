package check_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
)

// refusedOrCompiled requires that a text gives either errors with a fix, or device code.
func refusedOrCompiled(t *testing.T, text string) {
	p, err := check.Source("r", []byte(text))
	if err != nil {
		var list diag.List
		require.ErrorAs(t, err, &list)
		for _, e := range list {
			require.NotEmpty(t, e.Hint, "%v must say how to fix it", e)
		}
		require.NotRegexp(t, `[\x00-\x09\x0b-\x1f]`, list.Error())
		return
	}
	require.NotNil(t, p)
	_, _ = p.Bind(3, nil) // may refuse these sizes, but must not panic
	plan, err := compiler.Compile(p)
	require.NoError(t, err)
	_, err = gpu.Emit(plan, gpu.CUDA, "fuzz")
	require.NoError(t, err)
}

func FuzzRecipe(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	for _, step := range check.Words().Steps {
		f.Add(string(step.Probe.Recipe("bf16")))
	}
	for _, pattern := range []string{"../../../recipes/*.yaml", "../../../testdata/recipes/*.yaml"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(f, err)
		require.NotEmpty(f, paths)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(f, err)
			f.Add(string(text))
		}
	}
	f.Fuzz(refusedOrCompiled)
}

// FuzzStep spends its changes on one step, so that far more of them get past the YAML parser.
func FuzzStep(f *testing.F) {
	const head = `cclgen: 1
name: step
sizes: {m: 4, n: 6, k: 2, mn: m * n, n2: n, nn: n + n}
params: {e: 1e-5}
inputs:
  f: {dtype: f32, shape: [m, n]}
  h: {dtype: bf16, shape: [n], split: n}
  i: {dtype: i8, shape: [n]}
  u: {dtype: u64, shape: []}
  p: {dtype: f16, shape: [n, m], partial: sum}
  r: {dtype: f8e4m3, shape: [n], root: 0}
  g: {dtype: f32, shape: [m, n], split: m}
outputs:
  out: {dtype: f32, shape: [m, n], split: n}
steps:
  out: s + f + h
  s: `
	for _, step := range []string{
		"where(f > 0, -h, max(i, 1e-3)) * index(n)",
		"div(i, 3) % u + 0xff",
		"pow(f, e) / sqrt(m * ranks) - inf",
		"(i < 1000) && !u || f != 2",
		"{expr: round(f * 9), as: u8}",
		"{sum: f, over: [m, n]}",
		"{matmul: [f, i], over: n}",
		"{all_gather: h, chunks: m}",
		"{reduce_scatter: p, split: n, in_place: true}",
		"{all_reduce: p, accumulate: native}",
		"{group_norm: f, groups: 2, of: n, over: m, eps: e}",
		"{any: i, over: n}",
		"{all_to_all: g, split: n, max_bytes: 1KiB}",
		"{broadcast: r}",
		"{scatter: r, split: n}",
		"{sum: t.value, over: k}\n  t: {top_k: f, over: n, into: k}",
		"{sum: t, over: k}\n  t: {window: h, along: n, into: k, before: 1}",
		"{sum: t, over: k}\n  t: {slice: f, along: n, start: 1, into: k}",
		"{max: t, over: nn}\n  t: {concat: [i, i], along: n, into: nn}",
		"{min: t, over: mn}\n  t: {reshape: f, from: [n, m], into: [mn]}",
		"{all: t, over: n2}\n  t: {rename: i, axes: {n: n2}}",
		"{broadcast: t}\n  t: {gather: h, root: 0}",
		"{broadcast: t}\n  t: {reduce: p, root: k}",
		"{take: f, at: i, along: n}",
		"{scan: h, along: n, op: max, exclusive: true}",
		"{shift: h, along: n, by: -k, wrap: true}",
	} {
		_, err := check.Source("r", []byte(head+step))
		require.NoError(f, err)
		f.Add(step)
	}
	f.Fuzz(func(t *testing.T, step string) { refusedOrCompiled(t, head+step) })
}
