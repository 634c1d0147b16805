package compiler_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/explain"
	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// oneStep compiles a recipe that takes x[m, n, k] to out[m, n, k].
func oneStep(t *testing.T, dtype, in, out, step string) *ir.Plan {
	t.Helper()
	p, err := check.Source("step.yaml", fmt.Appendf(nil, `
cclgen: 1
name: step
sizes: {m: ranks, n: ranks, k: 1000}
inputs: {x: {dtype: %[1]s, shape: [m, n, k]%[2]s}}
outputs: {out: {dtype: %[1]s, shape: [m, n, k]%[3]s}}
steps: {out: {%[4]s}}
`, dtype, in, out, step))
	require.NoError(t, err)
	plan, err := compiler.Compile(p)
	require.NoError(t, err)
	return plan
}

func TestABoundChangesNoOwnership(t *testing.T) {
	shared := 0
	for _, dtype := range []string{"f32", "bf16", "i64", "u8"} {
		cases := [][3]string{{", split: m", "", "all_gather: x"}, {", split: n", "", "all_gather: x"}}
		for _, axis := range []string{"m", "n"} {
			cases = append(cases, [3]string{", root: 0", ", split: " + axis, "scatter: x, split: " + axis},
				[3]string{", split: " + axis, ", root: 0", "gather: x, root: 0"})
		}
		cases = append(cases, [3]string{", root: 0", "", "broadcast: x"})
		for _, kind := range []string{"sum", "avg", "max", "any"} {
			partial := ", partial: " + kind
			cases = append(cases, [3]string{partial, "", "all_reduce: x"},
				[3]string{partial, ", root: 0", "reduce: x, root: 0"},
				[3]string{partial, ", split: m", "reduce_scatter: x, split: m"},
				[3]string{partial, ", split: n", "reduce_scatter: x, split: n"})
		}
		for _, c := range cases {
			for _, options := range []string{"", ", in_place: true", ", in_place: true, chunks: 2"} {
				want := oneStep(t, dtype, c[0], c[1], c[2]+options).Manifest()
				bounded := oneStep(t, dtype, c[0], c[1], c[2]+options+", max_bytes: 1KiB")
				assert.Equal(t, want.Consumed, bounded.Manifest().Consumed, "%s %v%s", dtype, c, options)
				assert.Equal(t, want.Views, bounded.Manifest().Views, "%s %v%s", dtype, c, options)
				assert.Len(t, bounded.Ops, 1, "the bounded step has a copy beside it")
				shared += len(want.Views)
			}
		}
	}
	assert.Positive(t, shared)
}

func TestAnAllToAllOfOneRowForEachRankIsNotStaged(t *testing.T) {
	plan := oneStep(t, "f32", ", split: m", ", split: n", "all_to_all: x, split: n, chunks: 2")
	require.Len(t, plan.Ops, 1)
	require.Len(t, plan.Notes, 1)
	assert.Contains(t, plan.Notes[0].Text, "chunks has no effect: the axis k is not the first")
	for rows, want := range map[int64]string{4: "all_to_all of f32", 5: "all_to_all of f32, packed"} {
		binding, err := plan.Program.Bind(4, map[string]int64{"m": rows})
		require.NoError(t, err)
		assert.Equal(t, want, explain.Of(plan, binding).Work[0].What)
	}
}
