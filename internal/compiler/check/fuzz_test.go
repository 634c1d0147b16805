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
	for i, step := range check.Words().Steps {
		for _, p := range append(step.Refused, step.Probe) {
			f.Add(uint(i), p.Input, p.Steps, p.Output)
		}
	}
	for i, text := range []string{
		"where(x > 0, -x, max(ids, 1e-3)) * index(n)", "div(ids, 3) % x + 0xff",
		"pow(ids, x) / sqrt(m * ranks) - inf", "(ids < 1000) && !x || x != 2",
	} {
		f.Add(uint(3*i), "split: m", `y: "`+text+`"`, "[m, n, k], split: m")
	}
	f.Fuzz(func(t *testing.T, dtype uint, input, steps, output string) {
		dtypes, probe := check.Words().DTypes, check.Probe{Input: input, Steps: steps, Output: output}
		refusedOrCompiled(t, string(probe.Recipe(dtypes[dtype%uint(len(dtypes))])))
	})
}
