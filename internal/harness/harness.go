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

	"github.com/cclgen/cclgen/internal/base/checkmode"
	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/base/launch"
	"github.com/cclgen/cclgen/internal/base/progress"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/program"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// Main runs a kernel with the given flags, which exclude the program's name. It returns the exit
// code: 0 for a pass, 1 for a wrong result, a finding or a hang, 2 for a bad flag or input, 3 for an
// unfit environment, 4 if too little could be judged, and 128 plus the number of a signal that ended it.
func Main(def *cclgenrt.Definition, args []string, stdout, stderr io.Writer) int {
	return MainWithVariants(def, nil, args, stdout, stderr)
}

// MainWithVariants is Main for a binary that holds further forms of the recipe. Only a benchmark uses them.
func MainWithVariants(def *cclgenrt.Definition, variants []Variant, args []string, stdout, stderr io.Writer) int {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	defer cancelOnSignal(ctx, cancel)()

	j := &job{definition: def, network: networkWatch{stderr: stderr}}
	flags, m := options.Salvage(withImpliedFlags(args)), j.mode()
	if rest, isBench := options.BenchArgs(args); isBench {
		args, flags, m = rest, &options.SalvageBench(rest).Options, newBench(j, variants).mode()
	}
	if flags.Launcher != "" || flags.Rendezvous != "" || cclgenrt.Launched() {
		return runAsRank(ctx, j, m, flags, args, stdout, stderr)
	}
	return m.main(ctx, args, stdout, stderr)
}

func (j *job) mode() mode {
	return mode{main: j.main, checkFlags: func(args []string) error {
		_, err := parseOptions(args)
		return err
	}}
}

func (j *job) main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	r := newReport()
	r.describeLaunch(j.peers)
	manifest, err := j.definition.Manifest()
	if err != nil {
		return r.print(j.agree(ctx, err), options.Salvage(args).JSON, stdout, stderr)
	}
	r.Recipe = manifest.Program.Name
	opts, err := parseOptions(args)
	if err != nil {
		return r.print(j.agree(ctx, exitError{exit.BadInput, err}), options.Salvage(args).JSON, stdout, stderr)
	}
	if opts.Help {
		printHelp(stdout, manifest.Program)
		return exit.Pass
	}
	if opts.Workers.Clamped() {
		_, _ = fmt.Fprintln(stderr, opts.Workers.Notice())
	}
	line := progress.Start(stderr, "setting up")
	j.manifest, j.options, j.progress = manifest, opts, line
	err = j.watchNetwork(ctx, r, line, func() error { return execute(ctx, j, r) })
	line.Stop()
	err = j.followUp(ctx, r, err)
	r.describeLaunch(j.peers)
	return r.print(err, opts.JSON, stdout, stderr)
}

// refusal says why this process cannot run the job, or else prepares it.
func (j *job) refusal() error {
	valid := *j.options
	if !j.writesFiles() {
		valid.Outputs, valid.Trace = "", ""
	}
	err := valid.Validate(j.manifest.Program)
	if err == nil {
		err = j.prepare()
	}
	if err == nil {
		err = j.planFurtherCases()
	}
	if err == nil || errors.Is(err, cclgenrt.ErrEnvironment) {
		return err
	}
	return exitError{exit.BadInput, err}
}

func execute(ctx context.Context, j *job, r *report) error {
	defer j.close()
	if err := j.agree(ctx, j.refusal()); err != nil {
		return err
	}
	r.describe(j)
	if err := j.reportIndices(); err != nil {
		return err
	}
	if err := j.checkThreadLevel(ctx); err != nil {
		return err
	}
	results, err := j.supervise(j.withCheckSettings(ctx))
	r.recordCases(j, results)
	traceErr := j.writeTrace(ctx, r)
	if err != nil {
		return r.blameKernel(j.judged, err)
	}
	r.record(results)
	r.compare(j.judged, results)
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
			cause := fmt.Errorf("stopped by a signal (%v)", got)
			if rank, launched := launch.RankOf(os.Getenv); launched {
				cause = fmt.Errorf("rank %d was %w", rank, cause)
			}
			cancel(exitError{128 + int(number), cause})
		case <-ctx.Done():
		}
	}()
	return func() { signal.Stop(signals) }
}

func printHelp(w io.Writer, p *program.Program) {
	does := "Runs, verifies and times"
	if checkmode.Enabled {
		does = "Runs, verifies and checks"
	}
	fmt.Fprintf(w, "%s the recipe %s on the %s backend.\n\nFlags:\n%s\n`bench --help` lists the flags of a benchmark.\n%s\n",
		does, p.Name, cclgenrt.Backend(), options.Run.Help(), settableText(p))
}

// settableText lists what the flags can set.
func settableText(p *program.Program) string {
	var text strings.Builder
	text.WriteString("\nSizes:")
	for _, name := range p.SettableSizes() {
		text.WriteString(" " + name)
	}
	if names := p.SettableBlocks(); len(names) > 0 {
		text.WriteString("\nBlocks: " + strings.Join(names, " "))
	}
	if names := p.PresetNames(); len(names) > 0 {
		text.WriteString("\nPresets: " + strings.Join(names, " "))
	}
	if len(p.Params) > 0 {
		text.WriteString("\nParams:")
	}
	for _, param := range p.Params {
		fmt.Fprintf(&text, " %s=%v", param.Name, param.Default)
	}
	return text.String()
}
