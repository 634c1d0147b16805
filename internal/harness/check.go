package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/base/checkmode"
	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/base/trace"
	"github.com/cclgen/cclgen/internal/options"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// parseOptions is options.Parse, with --check held to the device that the binary was built for.
func parseOptions(args []string) (*options.Options, error) {
	if checkmode.Enabled {
		args = slices.Concat([]string{"--check"}, args)
	}
	opts, err := options.Parse(args)
	if err != nil || opts.Help || opts.Check == checkmode.Enabled {
		return opts, err
	}
	if checkmode.Enabled {
		return opts, errors.New("--check=false: this binary always checks; build another without --check")
	}
	flag, fix := "--check", "--check"
	if opts.Trace != "" {
		flag = "--trace"
	}
	if backend := cclgenrt.Backend(); backend != "cpu" {
		fix += " --backend cpu --dialect " + backend
	}
	return opts, fmt.Errorf("%s: this binary was not built for checking; make one with `cclgen build RECIPE %s`", flag, fix)
}

func (j *job) withCheckSettings(ctx context.Context) context.Context {
	settings := checkmode.Settings{Seed: j.options.Seed}
	if j.options.Trace != "" {
		settings.OnTrace = func(trace []byte) { j.trace.Store(&trace) }
	}
	return checkmode.With(ctx, settings)
}

// writeTrace writes the --trace file whatever the verdict, unless a signal has ended ctx.
func (j *job) writeTrace(ctx context.Context, r *report) error {
	if j.options.Trace == "" || ctx.Err() != nil && j.writesFiles() { // the other ranks still owe their parts
		return nil
	}
	text, err := j.chromeTrace(ctx)
	if err == nil && j.writesFiles() {
		err = trace.Kind.Write(j.options.Trace, text)
	}
	if err != nil {
		r.traceErr = exitError{exit.Environment, fmt.Errorf("--trace %s was not written: %w", j.options.Trace, err)}
		return r.traceErr
	}
	r.Trace = j.options.Trace
	return nil
}
