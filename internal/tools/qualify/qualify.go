// Package qualify verifies recipes on a machine's devices, and times them against what those devices can do.
package qualify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/runtime/result"
)

// A harness's exit codes, and the loader's for a library that it cannot find.
const (
	exitWrong       = 1
	exitBadInput    = 2
	exitEnvironment = 3
	exitNoLibrary   = 127
)

// Settings are the same for every recipe.
type Settings struct {
	Flags []string // for each harness, such as --ranks
	Bytes int64    // that a timed recipe is grown to

	// Process is how a harness is started.
	Process *syscall.SysProcAttr
}

// Outcome is what became of one recipe.
type Outcome struct {
	Recipe string
	Code   int          // as a harness's exit code
	Reason string       // unless Code is 0
	Result *result.File // nil if no point was reached
}

// runReport is the part of a run's --json that is needed here.
type runReport struct {
	Verdict, Backend, Error string
	Ranks                   int
	Failures                []struct{ Message string }
}

// Recipe verifies a recipe at its own sizes, and then benchmarks it, which verifies it again.
func (s Settings) Recipe(ctx context.Context, p *program.Program, harness string) Outcome {
	o := Outcome{Recipe: p.Name}
	var run runReport
	stdout := s.execute(ctx, &o, harness, "--json", "--iters", "2", "--warmup", "0")
	if err := json.Unmarshal(stdout, &run); err != nil && o.Code == 0 {
		o.Code, o.Reason = exitEnvironment, fmt.Sprintf("the harness gave no verdict: %v", err)
	}
	if o.Code != 0 {
		o.explain(run, "own sizes")
		return o
	}
	work, err := planWorkload(p, run.Ranks, s.Bytes)
	if err != nil {
		o.Code, o.Reason = exitBadInput, err.Error()
		return o
	}
	stdout = s.execute(ctx, &o, harness, append([]string{"bench", "--json", "-w", "3"}, work.flags...)...)
	if o.Result, err = result.Read(bytes.NewReader(stdout)); err != nil {
		if o.Code == 0 {
			o.Code, o.Reason = exitEnvironment, fmt.Sprintf("the harness gave no result: %v", err)
		}
		_ = json.Unmarshal(stdout, &run) // without a report, stderr is the reason
		o.explain(run, "timed sizes")
		if cause, _, found := strings.Cut(o.Reason, "; lower them with --size"); found { // a flag of the harness alone
			o.Reason = cause + "; lower --bytes"
		}
		return o
	}
	for i := range o.Result.Points {
		o.Result.Points[i].KernelBytes = work.kernelBytes
	}
	return o
}

// explain takes the reason from a report. A wrong result or a hang gets a point, so that the result file has it.
func (o *Outcome) explain(run runReport, point string) {
	if len(run.Failures) > 0 {
		o.Reason = run.Failures[0].Message
	}
	o.Reason = cmp.Or(run.Error, o.Reason)
	if o.Code == exitWrong && run.Backend != "" {
		o.Result = &result.File{
			Recipe: o.Recipe, Provenance: result.Provenance{Backend: run.Backend, Started: time.Now()},
			Points: []result.Point{{Name: point, Ranks: max(run.Ranks, 1), Verdict: result.Fail}},
		}
	}
}

// execute returns a harness's stdout, and notes a failure in o.
func (s Settings) execute(ctx context.Context, o *Outcome, harness string, args ...string) []byte {
	const grace = 10 * time.Second
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, harness, slices.Concat(args, s.Flags)...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = &stdout, &stderr, s.Process, grace
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	err := cmd.Run()
	if err != nil {
		o.Code, o.Reason = exitEnvironment, cmp.Or(strings.TrimSpace(stderr.String()), err.Error())
	}
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		switch code := exit.ExitCode(); code {
		case exitWrong, exitBadInput:
			o.Code = code
		case exitNoLibrary:
			o.Reason += "; add the library's folder to LD_LIBRARY_PATH"
		}
	}
	return stdout.Bytes()
}

// IsUnfit reports whether the machine, and not the recipe, is at fault.
func (o Outcome) IsUnfit() bool { return o.Code == exitEnvironment }
