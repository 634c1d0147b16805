// Command verdicts measures how far a verdict can be trusted, and prints a Markdown table: whether wrong results
// fail, whether correct ones pass, and what verifying costs. It lists each miss with the command that shows it,
// and then exits 1. It needs PyTorch.
//
//	go run ./bench/verdicts [-parts scaled,mutants,correct,cost] [-recipes REGEXP] [-mutants N] [-runs N] [-jobs N]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/cclgen/cclgen/bench/internal/tool"
)

var errMissed = errors.New("a target was missed")

// part measures some rows of the table.
type part struct {
	name    string
	measure func(*session, context.Context) ([]row, error)
}

var parts = []part{
	{"scaled", (*session).scaled},
	{"mutants", (*session).mutants},
	{"correct", (*session).correct},
	{"cost", (*session).cost},
}

func main() { tool.Main("verdicts", run) }

func run(ctx context.Context, args []string, out, log io.Writer) error {
	s := &session{log: log}
	chosen, err := s.readFlags(args)
	if err != nil {
		return err
	}
	if err := s.open(); err != nil {
		return err
	}
	defer s.close()
	var rows []row
	for _, part := range chosen {
		start := time.Now()
		measured, err := part.measure(s, ctx)
		if err != nil { // the parts before it were dear
			printTable(out, rows)
			return fmt.Errorf("%s: %w", part.name, err)
		}
		s.announce("%s took %s", part.name, time.Since(start).Round(time.Second))
		rows = append(rows, measured...)
	}
	printTable(out, rows)
	if slices.ContainsFunc(rows, func(r row) bool { return len(r.misses) > 0 }) {
		return errMissed
	}
	return nil
}

func (s *session) readFlags(args []string) (chosen []part, err error) {
	var all []string
	for _, part := range parts {
		all = append(all, part.name)
	}
	flags := flag.NewFlagSet("verdicts", flag.ContinueOnError)
	flags.SetOutput(s.log)
	names := flags.String("parts", strings.Join(all, ","), "the parts to measure")
	pattern := flags.String("recipes", "", "measure only the recipes whose name this `regexp` matches")
	flags.IntVar(&s.mutantsEach, "mutants", 8, "the most mutants of one recipe")
	flags.IntVar(&s.runs, "runs", 2000, "the least runs of correct kernels")
	flags.BoolVar(&s.wide, "wide", true, "also run at the widths of real models")
	flags.IntVar(&s.jobs, "jobs", runtime.NumCPU(), "processes at a time")
	flags.StringVar(&s.python, "python", "", "a Python with torch, numpy and safetensors (default: the one beside torchrun)")
	if err := flags.Parse(args); err != nil {
		return nil, fmt.Errorf("%w: %w", tool.ErrUsage, err)
	}
	s.wanted, err = regexp.Compile(*pattern)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: -recipes: %w", tool.ErrUsage, err)
	case flags.NArg() > 0:
		return nil, fmt.Errorf("%w: %q is no flag; select recipes with -recipes", tool.ErrUsage, flags.Arg(0))
	case min(s.mutantsEach, s.runs, s.jobs) < 1:
		return nil, fmt.Errorf("%w: -mutants, -runs and -jobs must be at least 1", tool.ErrUsage)
	}
	for name := range strings.SplitSeq(*names, ",") {
		at := slices.Index(all, name)
		if at < 0 {
			return nil, fmt.Errorf("%w: -parts: %q is none of %v", tool.ErrUsage, name, all)
		}
		chosen = append(chosen, parts[at])
	}
	return chosen, nil
}
