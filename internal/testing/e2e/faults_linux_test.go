package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
)

const bareAllReduce = `
cclgen: 1
name: total
sizes: {n: 100}
inputs: {x: {dtype: f32, shape: [n], partial: sum}}
outputs: {out: {dtype: f32, shape: [n]}}
steps: {out: {all_reduce: x}}
`

// faultyHarness returns a function that runs one binary with any of the faults in testdata/faulty.
func faultyHarness(t *testing.T) func(t *testing.T, fault string, args ...string) outcome {
	t.Helper()
	binary := harness(t, writeRecipe(t, bareAllReduce), build.Request{
		Main: mainOf(t, "faulty"),
		Edit: func(files map[string][]byte) {
			replacing(t, "#include <nccl.h>\n", readFile(t, "testdata/faulty/faults.h"))(files)
			replacing(t, "schedule->resize(", `library_reached("in the set-up"), schedule->resize(`)(files)
			replacing(t, "world.interrupted(world.owner)", "world.interrupted(world.owner) && faults::await_abort(everyone.comm)")(files)
		},
	})
	return func(t *testing.T, fault string, args ...string) outcome {
		t.Helper()
		return execute(t, "env", append([]string{"FAULT=" + fault, binary}, args...)...)
	}
}

type verdictAndError struct{ Verdict, Error string }

func TestAStuckCallIsAHang(t *testing.T) {
	t.Parallel()
	run := faultyHarness(t)
	for fault, stuck := range map[string]string{"skipped collective": "ranks 0, 2", "stuck stream": "rank 1"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			got := run(t, fault, "--ranks", "3", "--timeout", "2s", "--json", "--outputs", filepath.Join(dir, "out.safetensors"))
			require.Equal(t, 1, got.code, got)
			report := decode[verdictAndError](t, got.stdout)
			assert.Equal(t, "HANG", report.Verdict)
			assert.Contains(t, report.Error, "call 1 did not finish within 2s on "+stuck+";")
			// Only an abort lets these ranks return, and only then are communicators released.
			assert.Contains(t, got.stderr, "communicators left: 0")
			if fault == "stuck stream" {
				assert.Contains(t, got.stderr, "saw the abort")
			}
			assert.Empty(t, filesIn(t, dir))
		})
	}
}

func TestOneRanksErrorEndsAllWithItsCause(t *testing.T) {
	t.Parallel()
	run := faultyHarness(t)
	require.Equal(t, 0, run(t, "none", "--ranks", "3").code)
	for fault, call := range map[string]string{"failed collective": "ncclAllReduce", "asynchronous error": "ncclCommGetAsyncError"} {
		t.Run(fault, func(t *testing.T) {
			got := run(t, fault, "--ranks", "3", "--json")
			require.Equal(t, 1, got.code, got)
			report := decode[verdictAndError](t, got.stdout)
			assert.Equal(t, "ERROR", report.Verdict)
			assert.Regexp(t, `^rank 1: .*total.cu:\d+: `+call+`: invalid argument`, report.Error)
			assert.Equal(t, 1, strings.Count(report.Error, "rank "), "the other ranks' errors are only effects")
			assert.Contains(t, got.stderr, "communicators left: 0")
		})
	}
}

func TestAHandlerWithoutOnStackIsSurvived(t *testing.T) {
	t.Parallel()
	run := faultyHarness(t)
	for moment, handled := range map[string]string{
		"while loading":            "handled 0\n", // Go's own handler takes its place
		"before the ranks connect": "handled 3\n",
		"in the set-up":            "handled 2\n",
		"in the first collective":  "handled 1\n",
	} {
		t.Run(moment, func(t *testing.T) {
			got := run(t, "handler "+moment, "--ranks", "3")
			assert.Equal(t, 0, got.code, got)
			assert.Contains(t, got.stdout, "PASS")

			got = run(t, "handler "+moment, "signal-at-each-stage")
			assert.Equal(t, 0, got.code, got)
			assert.Equal(t, handled, got.stdout)
		})
	}
	got := run(t, "handler with no repair to follow", "--ranks", "3")
	assert.NotEqual(t, 0, got.code, "the signal must be fatal without the repair")
	assert.NotContains(t, got.stdout, "PASS")
}
