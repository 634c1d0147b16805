package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
)

const misbehaving = "testdata/judge/all_reduce.cu"

// misdeeds are in the order of that file's enum.
var misdeeds = []string{
	"none", "launches", "caches", "skips_later_calls", "aborts", "exits", "crashes", "jumps", "throws", "sleeps",
	"mixes_collectives", "mixes_counts", "awaits_nobody", "leaks", "destroys_later", "reads_early", "asserts",
	"sends_first", "waits_first", "sends_to_nobody", "changes_sent", "never_waits", "overlaps",
	"trusts_fresh_memory", "trusts_workspace", "overruns_workspace", "trusts_a_local",
}

// sizeOf is the flag that picks a misdeed.
func sizeOf(misdeed string, base int) string {
	return "--size=n=" + strconv.Itoa(base+slices.Index(misdeeds, misdeed))
}

func judgeMisdeeds(t *testing.T, checked bool) func(t *testing.T, misdeed string, flags ...string) outcome {
	line := judgeLine(t, shipped("all_reduce"), build.Request{Check: checked}, misbehaving)
	return func(t *testing.T, misdeed string, flags ...string) outcome {
		return execute(t, "env", slices.Concat(line, []string{"--ranks", "3", sizeOf(misdeed, 1000)}, flags)...)
	}
}

func TestAJudgedKernelGetsAVerdictWhateverItDoes(t *testing.T) {
	run := judgeMisdeeds(t, false)
	type verdict struct {
		Kernel struct {
			Ratio       float64
			Meaningless string `json:"time_means_nothing"`
		}
	}
	got := run(t, "none", "--json")
	require.Equal(t, 0, got.code, got)
	assert.Contains(t, got.stderr, "rank 2 is ready")
	assert.Positive(t, decode[verdict](t, got.stdout).Kernel.Ratio)
	assert.Empty(t, decode[verdict](t, got.stdout).Kernel.Meaningless)
	assert.Regexp(t, `^PASS.*only values were compared\n(?s).*ratio: .*mean nothing`, run(t, "launches").stdout)
	assert.Regexp(t, `^HANG`, run(t, "sleeps", "--timeout", "1").stdout)
	assert.Equal(t, 2, run(t, "none", "--workers", "2").code)
	assert.Equal(t, 0, run(t, "trusts_workspace", "--workspace", "0").code)
	for _, misdeed := range []string{"sends_first", "waits_first", "sends_to_nobody"} {
		assert.Regexp(t, `(?s)^HANG .*no rank can end.*rank 0: MPI_I?[Ss]end .* at all_reduce.cu:\d+`, run(t, misdeed).stdout, misdeed)
	}

	for misdeed, want := range map[string]string{
		"caches":              `output out.*in call 2`,
		"skips_later_calls":   `got NaN.*in call 2.*never written`,
		"aborts":              `rank 1: .*MPI_Abort with code 7 at all_reduce.cu:\d+.*out of luck`,
		"exits":               `exit\(0\) at all_reduce.cu:\d+`,
		"crashes":             `bad address at all_reduce.cu:\d+`,
		"jumps":               `crashed on a bad address`,
		"asserts":             `abort\(\)`,
		"throws":              `exception: no way`,
		"mixes_collectives":   `different MPI collectives.*MPI_Barrier`,
		"mixes_counts":        `disagree on a count`,
		"changes_sent":        `changed before this wait`,
		"never_waits":         `MPI_Isend.*never waited for`,
		"overlaps":            `MPI_Sendrecv.*overlaps`,
		"trusts_fresh_memory": `got NaN`,
		"trusts_a_local":      `out\[0\] on rank \d: got (-1.69\d*e\+38|NaN)`,
		"trusts_workspace":    `got NaN.*in call 2`,
	} {
		got := run(t, misdeed)
		assert.Equal(t, 1, got.code, misdeed)
		assert.Regexp(t, `(?s)^FAIL .*`+want, got.stdout, misdeed)
	}
}

func TestMPICallsAndKeptResourcesAreChecked(t *testing.T) {
	run := judgeMisdeeds(t, true)
	got := run(t, "launches")
	require.Equal(t, 0, got.code, got)
	for misdeed, want := range map[string]string{
		"mixes_collectives":  `mismatch on.*MPI_Barrier`,
		"awaits_nobody":      `deadlock on.*MPI_Recv`,
		"sends_first":        `deadlock on.*MPI_Send`,
		"waits_first":        `deadlock on.*MPI_Isend`,
		"overruns_workspace": `out-of-bounds on`,
		"leaks":              `leak on`,
		"destroys_later":     `recreated on.*destroyed`,
		"reads_early":        `race on`,
		"aborts":             `MPI_Abort`,
	} {
		got := run(t, misdeed)
		assert.Equal(t, 1, got.code, misdeed)
		assert.Regexp(t, `(?s)`+want+`.*at all_reduce.cu:\d+`, got.stdout, misdeed)
		assert.Equal(t, misdeed != "aborts", strings.Contains(got.stdout, "are its effects"), misdeed)
	}
}

func TestAWrongSignatureIsExplained(t *testing.T) {
	p := load(t, shipped("all_reduce"))
	const linked, rest = `extern "C" void all_reduce_mpi`, `, int, unsigned char*, long) {}`
	const needs = `(?s).*all_reduce_mpi\(float\* out, float\* x, int64_t n, MPI_Fint comm, uint8_t\* workspace, int64_t workspace_bytes`
	cases := [][2]string{
		{`void all_reduce_mpi(float*, float*, long` + rest, `lacks extern "C"` + needs},
		{"#include <mpi.h>\n" + linked + `(float*, float*, long, MPI_Comm, unsigned char*, long) {}`, `argument 4 does not fit` + needs},
		{"\nint x = y;", `^\S+ does not compile:\n\S+mine.cu:2:[^\n]*error`},
		{linked + `(const float*, float*, long` + rest, `argument 1 does not fit` + needs},
		{"#include <mpi.h>\nMPI_Comm cast(MPI_Fint comm) { return comm; }", `does not compile`},
		{`extern "C" void other() {}`, `does not define` + needs},
		{linked + `(float*, float*, int` + rest, `argument 3 does not fit` + needs},
		{linked + `(float*, long` + rest, `take 6 arguments` + needs},
	}
	for _, c := range sweep(cases[:3], cases) {
		_, err := build.Kernel(t.Context(), build.Request{Program: p}, writeFile(t, "mine.cu", c[0]))
		require.ErrorAs(t, err, new(build.KernelError))
		assert.Regexp(t, c[1], err.Error())
	}
}
