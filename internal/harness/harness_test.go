//go:build !cuda && !hip

package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/safetensors"
	"github.com/cclgen/cclgen/internal/program/tensor"
	"github.com/cclgen/cclgen/internal/testing/testkernel"
)

var probe = testkernel.Define("probe")

func run(args string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	code = Main(probe, strings.Fields(args), &out, &errs)
	return code, out.String(), errs.String()
}

// runJSON fails unless stdout is exactly one object.
func runJSON(t *testing.T, args string) (int, report) {
	t.Helper()
	code, stdout, _ := run(args + " --json")
	var r report
	require.NoError(t, json.Unmarshal([]byte(stdout), &r), stdout)
	return code, r
}

// refused expects the exit code of bad input, and a message that contains want.
func refused(t *testing.T, args, want string) {
	t.Helper()
	code, _, stderr := run(args)
	assert.Equal(t, 2, code)
	assert.Contains(t, stderr, want)
}

func fault(which int) string { return fmt.Sprintf(" --param fault=%d ", which) }

func files(t *testing.T) []string {
	names, err := filepath.Glob("*")
	require.NoError(t, err)
	return names
}

func TestPass(t *testing.T) {
	code, stdout, stderr := run("")
	assert.Equal(t, []any{0, ""}, []any{code, stderr})
	assert.Regexp(t, `^PASS probe on the cpu backend, 2 ranks: median [\d.]+ .?s, checked all 16 output elements `+
		`\(counted once for each rank that holds them\), within 0.000011% of the output's scale\n`,
		stdout)

	// The last size is too large for a copy of every piece that a call consumes.
	for _, n := range []int64{0, 2, 1000, 2_000_000} {
		code, r := runJSON(t, fmt.Sprintf("--ranks 3 --size n=%d --iters 2 --warmup 1", n))
		require.Equal(t, []any{0, "PASS", 3, 2}, []any{code, r.Verdict, r.Ranks, r.Iters}, r)
		assert.Equal(t, map[string]int64{"n": n, "m": 3}, r.Sizes)
		assert.Equal(t, n+9, r.Elements.Total)
		assert.LessOrEqual(t, r.Time.Min, r.Time.P99)
	}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		args, verdict string
		code          int
		text          string
		keepsOutputs  bool
	}{
		{fault(testkernel.WrongValue), "FAIL", 1, "output out[9] on rank 1: got 1000, want ", true},
		{fault(testkernel.WrongLater) + "--warmup 1 --iters 2", "FAIL", 1, "in call 4)", true},
		{fault(testkernel.SkipsOutput), "FAIL", 1, "output both[0] on rank 1: got NaN", true},
		{fault(testkernel.OverwritesInput), "FAIL", 1, "input a on rank 1 was overwritten", true},
		{fault(testkernel.Stall) + "--timeout 200ms", "HANG", 1, "did not finish within 200ms", false},
		{"--timeout 1ns", "HANG", 1, "raise --timeout", false},
		{fault(testkernel.BadInput), "ERROR", 2, "ranks: id 9 is out of range", false},
		{fault(testkernel.OutOfMemory), "ERROR", 2, "do not fit in memory: rank 1: no room", false},
		{fault(testkernel.VendorError), "ERROR", 1, "rank 1: someCall at probe.cu:7", false},
		{"--size n=1125899906842624", "ERROR", 2, "need 8.0 PiB over all ranks, and ", false},
		{"--ranks 2000", "ERROR", 2, "2000", false},
		{"--size k=1", "ERROR", 2, `no size "k"`, false},
		{"--frobnicate", "ERROR", 2, "unknown flag", false},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Chdir(t.TempDir())
			code, stdout, stderr := run(c.args + " --outputs out")
			assert.Equal(t, c.code, code)
			assert.Regexp(t, "^"+c.verdict, stdout+stderr)
			assert.Contains(t, stdout+stderr, c.text)
			if c.keepsOutputs {
				assert.Equal(t, []string{"out"}, files(t))
			} else {
				assert.Empty(t, files(t))
			}
			code, r := runJSON(t, c.args)
			assert.Equal(t, []any{c.code, c.verdict}, []any{code, r.Verdict})
			assert.Nil(t, r.Time)
		})
	}
}

// writeInputs stores tensors that count up from 1.
func writeInputs(t *testing.T, specs ...safetensors.Spec) {
	writer, err := safetensors.Create("in", specs)
	require.NoError(t, err)
	for _, spec := range specs {
		values := make([]float64, program.Tile{Shape: spec.Shape}.Len())
		for i := range values {
			values[i] = float64(i + 1)
		}
		raw := make([]byte, int64(len(values))*spec.DType.Bytes())
		tensor.EncodeFloats(raw, spec.DType, values)
		require.NoError(t, writer.WriteAt(spec.Name, 0, raw))
	}
	require.NoError(t, writer.Commit())
}

func f32(name string, shape ...int64) safetensors.Spec {
	return safetensors.Spec{Name: name, DType: program.F32, Shape: shape}
}

func TestFilesInAndOut(t *testing.T) {
	t.Chdir(t.TempDir())
	writeInputs(t, f32("grad", 3, 4), f32("a", 2), f32("b", 2), f32("unused", 1))
	code, r := runJSON(t, "--inputs in --outputs out")
	require.Equal(t, []any{0, 3}, []any{code, r.Ranks}, r)
	file, err := safetensors.Open("out")
	require.NoError(t, err)
	for name, want := range map[string][]float64{"out": {15, 18, 21, 24}, "both": {2, 4}} {
		entry, err := file.Tensor(name)
		require.NoError(t, err)
		assert.Equal(t, []int64{int64(len(want))}, entry.Shape)
		raw, got := make([]byte, 4*len(want)), make([]float64, len(want))
		require.NoError(t, entry.Source.ReadAt(raw, 0))
		tensor.DecodeFloats(got, program.F32, raw)
		assert.Equal(t, want, got)
	}
	require.NoError(t, file.Close())
}

func TestBadInputFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	grad, a := f32("grad", 3, 4), f32("a", 2)
	writeInputs(t, grad, a)
	refused(t, "--inputs in", `"b"`)
	writeInputs(t, grad, a, f32("b", 5))
	refused(t, "--inputs in", `tensor "b" has shape [5] for the axes [m], so m is 5, but tensor "a" makes it 2`)
	writeInputs(t, grad, a, safetensors.Spec{Name: "b", DType: program.BF16, Shape: []int64{2}})
	refused(t, "--inputs in", `tensor "b" is bf16, but the recipe declares f32`)
	writeInputs(t, f32("grad", 4), a, f32("b", 2))
	refused(t, "--inputs in", `tensor "grad" has shape [4] for the axes [ranks, n]: it needs 2 axes`)
	writeInputs(t, f32("grad", 0, 4), a, f32("b", 2))
	refused(t, "--inputs in", "0 is no rank count")
	writeInputs(t, grad, a, f32("b", 2))
	refused(t, "--inputs in --ranks 2", "ranks is 3, but --ranks makes it 2")
	refused(t, "--inputs in --size n=5", "n is 4, but --size makes it 5")
	info, err := os.Stat("in")
	require.NoError(t, errors.Join(err, os.Truncate("in", info.Size()-1)))
	refused(t, "--inputs in", "--inputs")
}

func TestASignalLeavesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM) // the test outlives a late signal
	defer signal.Reset(syscall.SIGTERM)
	done := make(chan int)
	go func() {
		code, _, _ := run("--outputs out --iters 10000000")
		done <- code
	}()
	require.Eventually(t, func() bool { return len(files(t)) > 0 }, time.Minute, time.Millisecond)
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGTERM))
	assert.Equal(t, 143, <-done)
	assert.Empty(t, files(t))
}

func TestALaunchersProcessNeverRunsAlone(t *testing.T) {
	for env, refuses := range map[string]bool{
		"OMPI_COMM_WORLD_SIZE=2": true, "PMI_SIZE=4": true, "SLURM_STEP_NUM_TASKS=2": true, "WORLD_SIZE=2 RANK=0": true,
		"OMPI_COMM_WORLD_SIZE=1": false, "SLURM_NTASKS=8": false, "WORLD_SIZE=2": false,
	} {
		t.Run(env, func(t *testing.T) {
			for _, setting := range strings.Fields(env) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			code, _, stderr := run("")
			assert.Equal(t, map[bool]int{true: 3, false: 0}[refuses], code)
			assert.Equal(t, refuses, strings.Contains(stderr, " is not set"))
		})
	}
}

func TestHelp(t *testing.T) {
	code, stdout, _ := run("--help")
	assert.Zero(t, code)
	assert.Contains(t, stdout, "--size NAME=VALUE")
	assert.Contains(t, stdout, "Sizes: n m\nBlocks: n\nParams: fault=0\n")
}
