// Package harness is the main of a built recipe: it runs the kernel, verifies it against the oracle,
// times it and prints a verdict.
package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"

	cclgenrt "github.com/cclgen/cclgen/runtime"
	"github.com/cclgen/cclgen/runtime/harness/options"
	"github.com/cclgen/cclgen/runtime/harness/progress"
	"github.com/cclgen/cclgen/runtime/internal/checked"
	"github.com/cclgen/cclgen/runtime/program"
)

// Main runs a kernel with the given flags, which exclude the program's name. It returns the exit
// code: 0 for a pass, 1 for a wrong result, a finding or a hang, 2 for a bad flag or input, 3 for an
// unfit environment, and 128 plus the number of a signal that ended it.
func Main(def *cclgenrt.Definition, args []string, stdout, stderr io.Writer) int {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	defer cancelOnSignal(ctx, cancel)()

	r := newReport()
	manifest, err := def.Manifest()
	if err != nil {
		return r.print(err, options.WantsJSON(args), stdout, stderr)
	}
	r.Recipe = manifest.Program.Name
	opts, err := parseOptions(args)
	if err != nil {
		return r.print(exitError{exitBadInput, err}, options.WantsJSON(args), stdout, stderr)
	}
	if opts.Help {
		printHelp(stdout, manifest.Program)
		return exitPass
	}
	if opts.Workers.Clamped() {
		_, _ = fmt.Fprintln(stderr, opts.Workers.Notice())
	}
	line := progress.Start(stderr, "setting up")
	err = execute(ctx, &job{definition: def, manifest: manifest, options: opts, progress: line}, r)
	line.Stop()
	return r.print(err, opts.JSON, stdout, stderr)
}

func execute(ctx context.Context, j *job, r *report) error {
	if err := j.options.Validate(j.manifest.Program); err != nil {
		return exitError{exitBadInput, err}
	}
	if err := refuseLauncher(os.Getenv); err != nil {
		return exitError{exitEnvironment, err}
	}
	defer j.close()
	if err := j.prepare(); errors.Is(err, cclgenrt.ErrEnvironment) {
		return err
	} else if err != nil {
		return exitError{exitBadInput, err}
	}
	r.describe(j)
	results, err := j.supervise(j.withCheckSettings(ctx))
	traceErr := j.writeTrace(ctx, r)
	if err != nil {
		return err
	}
	r.record(results)
	if len(r.Failures) == 0 && traceErr != nil {
		return traceErr
	}
	return j.outputs.commit()
}

func cancelOnSignal(ctx context.Context, cancel context.CancelCauseFunc) (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		select {
		case got := <-signals:
			number, _ := got.(syscall.Signal)
			cancel(exitError{128 + int(number), fmt.Errorf("stopped by a signal (%v)", got)})
		case <-ctx.Done():
		}
	}()
	return func() { signal.Stop(signals) }
}

func printHelp(w io.Writer, p *program.Program) {
	var text strings.Builder
	does := "Runs, verifies and times"
	if checked.Enabled {
		does = "Runs, verifies and checks"
	}
	fmt.Fprintf(&text, "%s the recipe %s on the %s backend.\n\nFlags:\n", does, p.Name, cclgenrt.Backend())
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, flag := range options.Run {
		_, _ = fmt.Fprintf(table, "  --%s %s\t%s\n", flag.Name, flag.Value, flag.Usage)
	}
	_ = table.Flush() // a Builder cannot fail
	text.WriteString("\nSizes:")
	for _, size := range p.Sizes {
		text.WriteString(" " + size.Name)
	}
	if len(p.Params) > 0 {
		text.WriteString("\nParams:")
	}
	for _, param := range p.Params {
		fmt.Fprintf(&text, " %s=%v", param.Name, param.Default)
	}
	_, _ = fmt.Fprintln(w, text.String())
}
