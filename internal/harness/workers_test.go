//go:build !cuda && !hip

package harness

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/testing/testkernel"
)

// The kernel stalls until every worker of its rank is in the call, so workers that took turns would hang.
func TestAllWorkersAreInTheCallBeforeAnyFinishes(t *testing.T) {
	for _, workers := range []int{1, 2, 4, 16} {
		code, r := runJSON(t, fmt.Sprintf("--workers %d --iters 2 --timeout 30", workers)+fault(testkernel.AwaitsOthers))
		require.Equal(t, []any{0, "PASS", workers}, []any{code, r.Verdict, r.Workers}, r.Error)
		assert.Equal(t, int64(16*workers), r.Elements.Checked)
	}
}

func TestTooManyWorkersAreClamped(t *testing.T) {
	code, stdout, stderr := run("--workers 99 --workers 99 --iters 1")
	assert.Zero(t, code)
	assert.Contains(t, stdout, "PASS probe on the cpu backend, 2 ranks with 16 workers each: ")
	assert.Equal(t, "notice: --workers 99 is above the limit, so each rank runs 16 workers\n", stderr)
}

func TestVerdictsOfWorkers(t *testing.T) {
	for _, c := range []struct {
		args, verdict string
		code          int
		text          string
	}{
		{fault(testkernel.WrongInThird), "FAIL", 1, ": worker 2: output out[5] on rank 1: got 1000"},
		{fault(testkernel.WrongLater), "FAIL", 1, "worker 3: output out[9] on rank 1: got 1000"},
		{fault(testkernel.Leaks), "FAIL", 1, "after its workers were destroyed: events went from "},
		{fault(testkernel.Stall) + "--timeout 200ms", "HANG", 1, "did not finish within 200ms"},
		{fault(testkernel.OutOfMemory), "ERROR", 2, "do not fit in memory: rank 1: worker "},
		{fault(testkernel.BadInput), "ERROR", 2, "id 9 is out of range"},
		{"--size n=1125899906842624", "ERROR", 2, "need 32.0 PiB over all ranks"},
	} {
		t.Run(c.args, func(t *testing.T) {
			code, stdout, stderr := run("--workers 4 --iters 1 " + c.args)
			assert.Equal(t, c.code, code)
			assert.Regexp(t, "^"+c.verdict, stdout+stderr)
			assert.Equal(t, 1, strings.Count(stdout+stderr, c.text), stdout+stderr)
		})
	}
}

func TestNoDataMovesAfterAWorkerFailsToSetUp(t *testing.T) {
	before := testkernel.Calls()
	code, _, stderr := run(fmt.Sprintf("--workers 4 --ranks 3 --size m=%d", testkernel.SizeThatFailsThird))
	assert.Equal(t, 1, code)
	assert.Contains(t, stderr, "rank 2: worker 2: the set-up failed")
	assert.Equal(t, before, testkernel.Calls())
}

func TestEachWorkerHasTheNextSeed(t *testing.T) {
	wanted := func(args string, worker int) string {
		_, r := runJSON(t, args+fault(testkernel.WrongValue))
		require.Greater(t, len(r.Failures), worker)
		return r.Failures[worker].Want
	}
	assert.Equal(t, wanted("--seed 7", 0), wanted("--seed 5 --workers 3", 2))
	assert.NotEqual(t, wanted("--seed 7", 0), wanted("--seed 5 --workers 3", 1))
}

func TestWorkersWriteTheFirstOnesOutputs(t *testing.T) {
	t.Chdir(t.TempDir())
	writeInputs(t, f32("grad", 3, 4), f32("a", 2), f32("b", 2))
	for _, inputs := range []string{"", "--inputs in"} {
		written := func(workers int) []byte {
			code, _, stderr := run(fmt.Sprintf("--iters 1 --outputs out --workers %d %s", workers, inputs))
			require.Zero(t, code, stderr)
			content, err := os.ReadFile("out")
			require.NoError(t, err)
			return content
		}
		assert.Equal(t, written(1), written(3))
	}
}
