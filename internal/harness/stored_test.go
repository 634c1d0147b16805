//go:build !cuda && !hip

package harness

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/safetensors"
	"github.com/cclgen/cclgen/internal/testing/testkernel"
)

func TestStoredOutputsAreJudgedInPlaceOfTheKernels(t *testing.T) {
	t.Chdir(t.TempDir())
	writeInputs(t, f32("grad", 3, 4), f32("a", 2), f32("b", 2))
	for _, inputs := range []string{"--inputs in", "--seed 3"} {
		run(inputs + " --outputs right")
		code, stdout, stderr := run(inputs + fault(testkernel.WrongValue) + "--verify-outputs right")
		require.Equal(t, 0, code, stdout+stderr)
		assert.Regexp(t, `^PASS right as probe on the cpu backend, . ranks: checked all `, stdout)
	}
	run("--outputs wrong" + fault(testkernel.WrongValue))
	code, r := runJSON(t, "--verify-outputs wrong")
	require.Equal(t, []any{1, "FAIL", "wrong"}, []any{code, r.Verdict, r.Stored}, r)
	assert.Contains(t, r.Failures[0].Message, "output out[9] on rank 1: got 1000")
	assert.Nil(t, r.Time)
}

func TestBadStoredOutputs(t *testing.T) {
	t.Chdir(t.TempDir())
	refused(t, "--verify-outputs absent", "--verify-outputs absent: no such file")
	refused(t, "--verify-outputs .", "is not a regular file")
	writeInputs(t, f32("out", 4))
	refused(t, "--verify-outputs in --size n=4", `"both"`)
	refused(t, "--verify-outputs in --outputs out", "takes no --outputs")
	refused(t, "--verify-outputs in --workers 2", "takes no --workers")
	writeInputs(t, f32("out", 4), safetensors.Spec{Name: "both", DType: program.F64, Shape: []int64{3}})
	refused(t, "--verify-outputs in --size n=5", `tensor "out" has shape [4], but the output has [5] on 2 ranks`)
	refused(t, "--verify-outputs in --size n=5", `tensor "both" is f64, but the recipe declares f32`)
	require.NoError(t, os.Truncate("in", 20))
	refused(t, "--verify-outputs in", "--verify-outputs")
}
