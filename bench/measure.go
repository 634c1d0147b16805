package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

// side is something that is timed: ours, or a peer.
type side interface {
	// prepare builds it. It returns a missingError if a tool is not installed.
	prepare(ctx context.Context, s *session) error
	// measure takes one turn, and returns a time in microseconds. Ours goes first in each round.
	measure(ctx context.Context, s *session, round int) (float64, error)
}

type missingError struct{ tool string }

func (e missingError) Error() string { return e.tool + " is not installed" }

// series is a side's time in each round, or why it has none.
type series struct {
	times []float64
	err   error
}

func (r *series) extend(ctx context.Context, s *session, of side) {
	if of != nil && r.err == nil {
		var took float64
		took, r.err = of.measure(ctx, s, len(r.times))
		r.times = append(r.times, took)
	}
}

// outcome is a row with its times. peers goes with the row's comparisons.
type outcome struct {
	row
	our   series
	peers []series
}

// showTable goes on after a side has failed, and returns those failures. A missing peer is none.
func (s *session) showTable(ctx context.Context, wanted *regexp.Regexp) error {
	rows, err := selectRows(allRows(), func(r row) string { return r.name }, wanted)
	if err != nil {
		return err
	}
	outcomes := make([]*outcome, len(rows))
	for i, r := range rows {
		if outcomes[i] = s.prepare(ctx, r); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if err := keepToCores(ranks); err != nil {
		return err
	}
	var failures []error
	for _, o := range outcomes {
		if s.takeTurns(ctx, o); ctx.Err() != nil {
			return ctx.Err()
		}
		for _, r := range append([]series{o.our}, o.peers...) {
			if r.err != nil && !errors.As(r.err, &missingError{}) {
				failures = append(failures, fmt.Errorf("%s: %w", o.name, r.err))
			}
		}
	}
	printOutcomes(s.out, outcomes)
	return errors.Join(failures...)
}

func (s *session) prepare(ctx context.Context, r row) *outcome {
	o := &outcome{row: r, peers: make([]series, len(r.comparisons))}
	o.our.err = r.ours.prepare(ctx, s)
	for i, c := range r.comparisons {
		if c.peer != nil {
			o.peers[i].err = c.peer.prepare(ctx, s)
		}
	}
	return o
}

func (s *session) takeTurns(ctx context.Context, o *outcome) {
	s.announce("timing %s", o.name)
	for range s.rounds {
		if o.our.extend(ctx, s, o.ours); o.our.err != nil {
			return
		}
		for i, c := range o.comparisons {
			o.peers[i].extend(ctx, s, c.peer)
		}
	}
}

// output runs a process and returns its stdout. An error has all that it printed.
func output(c *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	c.Stderr = &stderr
	stdout, err := c.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s%s", filepath.Base(c.Path), err, stdout, &stderr)
	}
	return stdout, nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
