package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
	compilerpasses "github.com/cclgen/cclgen/internal/compiler/passes"
	"github.com/cclgen/cclgen/internal/testing/testplan"
)

// The oracle runs the steps written out, and the kernel runs them in a loop, with a pipeline inside it.
func TestALoopCarriesItsValue(t *testing.T) {
	const head = `cclgen: 1
name: loop
sizes: {n: 70, passes: 3}
inputs: {p: {dtype: f32, shape: [n], partial: sum}, x: {dtype: f32, shape: [n]}}
outputs: {out: {dtype: f32, shape: [n]}}
steps:
`
	unrolled := head + "  value0: x + 1\n"
	for pass := range 3 {
		unrolled += fmt.Sprintf("  terms%[1]d: p * value%[1]d\n  total%[1]d: {all_reduce: terms%[1]d}\n  value%[2]d: total%[1]d + value%[1]d\n", pass, pass+1)
	}
	unrolled += "  out: where(passes == 0, value0, where(passes == 2, value2, value3)) - 1\n"
	looped, err := check.Source("loop.yaml", []byte(head+
		"  value: x + 1\n  terms: p * value\n  total: {all_reduce: terms, chunks: 2}\n  next: total + value\n  out: value - 1\n"))
	require.NoError(t, err)
	plan := testplan.Lower(looped)
	require.NoError(t, compilerpasses.Run(plan, ""))

	binary := harness(t, writeRecipe(t, unrolled), build.Request{Check: true, Edit: func(files map[string][]byte) {
		symbol := regexp.MustCompile(`namespace (\w+)_detail`).FindSubmatch(files["loop.cu"])[1]
		files["loop.cu"], err = gpu.Emit(plan, gpu.CUDA, string(symbol))
		require.NoError(t, err)
	}})
	for _, count := range []string{"0", "2", "3"} {
		passes(t, binary, "--ranks", "3", "--size", "passes="+count)
	}
}
