package matrix

import (
	"context"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
)

const pass = `echo '{"verdict":"PASS"}'`

// scripted is a matrix whose harness is a shell script, which gets --json, --ranks=N and --workers=N.
func scripted(t *testing.T, script string, ranks ...int) *Matrix {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("harness", []byte("#!/bin/sh\n"+script+"\n"), 0o777))
	p, err := check.Source("r.yaml", []byte("cclgen: 1\nname: r\nsizes: {n: 8}\n"+
		"inputs: {x: {dtype: f32, shape: [n]}}\noutputs: {y: {dtype: f32, shape: [n]}}\nsteps: {y: x * 2}\n"))
	require.NoError(t, err)
	return &Matrix{
		Recipes: []Recipe{{Name: "r", Program: p}}, Ranks: ranks, Workers: []int{1}, Limit: time.Minute,
		Build:   func(context.Context, *program.Program) (string, error) { return "./harness", nil },
		Waiting: func(*Entry) func() { return func() {} },
		Ended:   func(*Entry) {},
		Save:    func(r *Report) error { return r.WriteJUnit("report.xml") },
	}
}

func runAll(ctx context.Context, t *testing.T, m *Matrix) (*Report, string) {
	report, err := m.Run(ctx)
	require.NoError(t, err)
	var got []string
	for _, e := range report.Entries {
		got = append(got, string(e.Verdict))
	}
	return report, strings.Join(got, " ")
}

func readJUnit(t *testing.T) (root junitSuites) {
	text, err := os.ReadFile("report.xml")
	require.NoError(t, err)
	require.NoError(t, xml.Unmarshal(text, &root))
	return root
}

func TestEachEndingHasItsVerdictAndTheNextEntryRuns(t *testing.T) {
	for _, c := range []struct {
		script, verdict, detail string
		code                    int
	}{
		{`echo banner; echo '[1,0]<stdout>:{"verdict":"PASS","time_us":{"median":2}}'`, "PASS", "median 2.0 us", 0},
		{`echo '{"verdict":"FAIL","failures":[{"message":"y[3]"}]}'; exit 1`, "FAIL", "y[3]", 1},
		{`echo '{"verdict":"HANG","error":"call 2"}'; exit 1`, "HANG", "call 2", 1},
		{`echo '{"verdict":"SKIP","error":"threads"}'; exit 3`, "SKIP", "threads", 0},
		{`echo '{"verdict":"ERROR","error":"a GPU each","gpus":1}'; exit 3`, "SKIP", "a GPU each", 0},
		{`echo '{"verdict":"ERROR","error":"no link","gpus":2}'; exit 3`, "ERROR", "no link", 3},
		{`kill -SEGV $$`, "ERROR", "segmentation fault", 1},
		{`true`, "ERROR", "no verdict", 1},
		{pass + `; exit 5`, "ERROR", "exit status 5", 1},
		{pass + `; ` + pass, "ERROR", "did not run as one job", 3},
	} {
		m := scripted(t, `if [ $2 = --ranks=2 ]; then `+c.script+`; else `+pass+`; fi`, 2, 1)
		report, got := runAll(t.Context(), t, m)
		assert.Equal(t, c.verdict+" PASS", got, c.script)
		assert.Contains(t, report.Entries[0].Detail, c.detail)
		assert.Equal(t, c.code, report.ExitCode(), c.script)
	}
}

func TestEntriesUnderALauncher(t *testing.T) {
	const launched = `echo '{"verdict":"PASS","launcher":"mpi","data_path":"MPICH"}'`
	for _, c := range []struct {
		launch, script, detail string
		ranks, code            int
	}{
		{"env", launched, "(launcher mpi, data through MPICH)", 2, 0},
		{"env", pass, "found no launcher", 1, 3},
		{"./srun", pass, "found no launcher", 2, 3},
		{"./srun", pass, "no findings", 1, 0},
		{"false", launched, "did not start the harness", 2, 3},
		{"env", "exit 1", "no verdict", 2, 1},
	} {
		m := scripted(t, `[ $1 = --help ] && echo Sizes: && exit; `+c.script, c.ranks)
		require.NoError(t, os.WriteFile("srun", []byte("#!/bin/sh\nexec \"$@\"\n"), 0o777))
		m.Launch = []string{c.launch}
		report, _ := runAll(t.Context(), t, m)
		assert.Equal(t, c.code, report.ExitCode(), c)
		assert.Contains(t, report.Entries[0].Text(), c.detail)
		junit, err := os.ReadFile("report.xml")
		require.NoError(t, err)
		assert.Contains(t, string(junit), c.detail)
	}
}

func TestARecipeIsBuiltOnceEvenIfThatFails(t *testing.T) {
	m, builds := scripted(t, pass, 1, 2), 0
	m.Workers = []int{1, 2}
	m.Build = func(context.Context, *program.Program) (string, error) {
		builds++
		return "", errors.New("no compiler")
	}
	report, got := runAll(t.Context(), t, m)
	assert.Equal(t, []any{1, "ERROR ERROR ERROR ERROR", 3}, []any{builds, got, report.ExitCode()})
}

// strays starts a process that ignores SIGTERM and, on Linux, one that leaves the process group.
func strays() string {
	script := `(trap '' TERM; exec sleep 600) & echo $! $$ >>pids; `
	if runtime.GOOS == "linux" {
		script += `setsid sleep 600 & echo $! >>pids; `
	}
	return script + "mv pids started; "
}

func assertNoneIsLeft(t *testing.T) {
	pids, err := os.ReadFile("started")
	require.NoError(t, err)
	for text := range strings.FieldsSeq(string(pids)) {
		pid, err := strconv.Atoi(text)
		require.NoError(t, err)
		if !assert.Eventually(t, func() bool { return syscall.Kill(pid, 0) != nil }, 10*time.Second, time.Millisecond) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func TestAFrozenEntryIsAHangAndLeavesNoProcess(t *testing.T) {
	m := scripted(t, strays()+"kill -STOP $$", 1)
	m.Limit = 3 * time.Second
	_, got := runAll(t.Context(), t, m)
	assert.Equal(t, "HANG", got)
	assertNoneIsLeft(t)
}

func TestAnInterruptionLeavesAReportAndNoProcess(t *testing.T) {
	m := scripted(t, `[ $2 = --ranks=1 ] && `+pass+` && exit; `+strays()+"wait", 1, 2, 3)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		assert.Eventually(t, func() bool { return syscall.Access("started", 0) == nil }, time.Minute, time.Millisecond)
		assert.Equal(t, 1, readJUnit(t).Errors, "what a SIGKILL would leave")
	}()
	_, got := runAll(ctx, t, m)
	assert.Equal(t, "PASS ERROR SKIP", got)
	assert.Equal(t, junitCounts{Tests: 3, Errors: 1, Skipped: 1}, readJUnit(t).junitCounts)
	assertNoneIsLeft(t)
}

func TestAnyNameAndOutputStayText(t *testing.T) {
	m := scripted(t, `printf '<a>]]>&\000\033[2J\377' >&2; head -c 3000000 /dev/zero >&2; echo last >&2`, 1)
	m.Recipes[0].Name = "\"/><x a='&\n\x1b"
	report, _ := runAll(t.Context(), t, m)
	got := readJUnit(t).Suites[0].Cases[0]
	assert.Equal(t, "\"/><x a='&\n\ufffd", got.Class)
	assert.Regexp(t, `(?s)^<a>\]\]>&.*bytes left out.*last\n$`, got.Output)
	assert.NotContains(t, report.Entries[0].Text(), "\x1b")
	assert.Less(t, len(report.Entries[0].Text()), 4096)
	assert.NoError(t, CheckJUnitPath("report.xml"))
	assert.Error(t, CheckJUnitPath("harness"))
	left, _ := filepath.Glob(".cclgen-*")
	assert.Empty(t, left)
}

func TestParsing(t *testing.T) {
	counts, err := ParseCounts("8, 1-3,2")
	require.NoError(t, err)
	assert.Equal(t, []int{8, 1, 2, 3}, counts)
	for _, bad := range []string{"", "0", "1,", "4-2", "-1", "1-2-3", "x", "1-60000", "99999999999999999999"} {
		_, err := ParseCounts(bad)
		assert.Error(t, err, bad)
	}
	words, err := SplitWords(` a\ b -x 'c "d\' "" $(e);* `)
	require.NoError(t, err)
	assert.Equal(t, []string{"a b", "-x", `c "d\`, "", "$(e);*"}, words)
	for _, bad := range []string{" ", "a 'b", `a\`} {
		_, err := SplitWords(bad)
		assert.Error(t, err, bad)
	}
}

func TestBlocksAndPresetsGoToTheRecipesThatHaveThem(t *testing.T) {
	m := scripted(t, pass, 2)
	p, err := check.Source("s.yaml", []byte("cclgen: 1\nname: s\nsizes: {n: 8}\npresets: {big: {n: 99}}\n"+
		"inputs: {x: {dtype: f32, shape: [n], split: n}}\noutputs: {y: {dtype: f32, shape: [n]}}\nsteps: {y: {all_gather: x}}\n"))
	require.NoError(t, err)
	m.Flags = []string{"--blocks=n=1,0,2", "--preset=big"}
	assert.ErrorContains(t, m.CheckFlags(), "none of the recipes")
	m.Recipes = append(m.Recipes, Recipe{Name: "s", Program: p})
	require.NoError(t, m.CheckFlags())
	assert.Equal(t, []int{3}, m.ImpliedRanks())

	m.Ranks = []int{2, 3}
	report, got := runAll(t.Context(), t, m)
	assert.Equal(t, "PASS PASS SKIP PASS", got)
	assert.NotContains(t, report.Entries[1].Command, "--preset=big")
	assert.Subset(t, report.Entries[3].Command, m.Flags)
}
