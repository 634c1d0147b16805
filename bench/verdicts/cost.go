package main

import (
	"context"
	"fmt"
	"slices"
)

const (
	mostSeconds = 2.0
	growth      = 10
	slack       = 1.5  // for noise, and for tensors that outgrow the processor's caches
	leastTime   = 0.05 // seconds; a shorter time says little about growth
)

// cost makes one run at a time, whatever -jobs says.
func (s *session) cost(ctx context.Context) ([]row, error) {
	err := each(ctx, s.jobs, s.shipped, func(ctx context.Context, r *subject) error {
		_, err := r.build(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	rows, err := s.atDefaultSizes(ctx)
	if err != nil {
		return nil, err
	}
	for _, g := range growths() {
		if !s.wanted.MatchString(g.small.name) {
			continue
		}
		result, err := s.grow(ctx, g)
		if err != nil {
			return nil, err
		}
		rows = append(rows, result)
	}
	return rows, nil
}

func (s *session) atDefaultSizes(ctx context.Context) ([]row, error) {
	timed := row{measure: "time to verify a shipped recipe at its own sizes", target: fmt.Sprintf("at most %g s", mostSeconds)}
	var others []row
	var times []float64
	for _, r := range s.shipped {
		got, err := r.run(ctx)
		if err != nil {
			return nil, err
		}
		took := got.Elements.Seconds
		if took > mostSeconds || got.Verdict != pass {
			s.remark(&timed.misses, fmt.Sprintf("%s is verified in %.2f s", r.name, took), got)
		}
		if times = append(times, took); took == slices.Max(times) {
			timed.result = fmt.Sprintf("at most %.2f s, for `%s`", took, r.name)
		}
		if r.name == "moe" {
			whole := row{measure: "elements of `moe` that are compared", target: "all"}
			whole.result = fmt.Sprintf("%d of %d", got.Elements.Checked, got.Elements.Total)
			if got.Elements.Checked != got.Elements.Total {
				s.remark(&whole.misses, "moe is compared in "+whole.result+" elements", got)
			}
			others = append(others, whole)
		}
	}
	if len(times) == 0 {
		return nil, nil
	}
	slices.Sort(times)
	timed.result += fmt.Sprintf("; the median is %.2f s", times[len(times)/2])
	return append([]row{timed}, others...), nil
}

// growthCase is a recipe at one size, and with ten times the work.
type growthCase struct {
	what         string
	small, large deepRecipe
	axis         string
	from, to     int64
}

func growths() []growthCase {
	blocks := func(n int) deepRecipe { return residualBlocks("shared", n, mixedSigns) }
	return []growthCase{
		{"the size, for 16 steps of a stencil", heat(16), heat(16), "rows", 128, growth * 128},
		{"the steps, for a stencil", heat(16), heat(16 * growth), "rows", 128, 128},
		{"the size, for 4 MLP blocks", blocks(4), blocks(4), "m", 64, growth * 64},
		{"the steps, for MLP blocks", blocks(4), blocks(4 * growth), "m", 64, 64},
	}
}

func (s *session) grow(ctx context.Context, g growthCase) (row, error) {
	result := row{measure: "time and peak memory at ten times " + g.what, target: "grow no faster than the work"}
	small, err := s.quickest(ctx, g.small, g.axis, g.from)
	if err != nil {
		return result, err
	}
	large, err := s.quickest(ctx, g.large, g.axis, g.to)
	if err != nil {
		return result, err
	}
	result.result = fmt.Sprintf("%.2f s to %.2f s, %d MiB to %d MiB",
		small.Elements.Seconds, large.Elements.Seconds, small.peakBytes>>20, large.peakBytes>>20)
	if small.Verdict != pass {
		s.remark(&result.misses, g.small.name, small)
	}
	if large.Verdict != pass || large.peakBytes > growth*small.peakBytes ||
		large.Elements.Seconds > slack*growth*max(small.Elements.Seconds, leastTime) {
		s.remark(&result.misses, "ten times "+g.what+": "+result.result, large)
	}
	return result, nil
}

// quickest is the best of three runs.
func (s *session) quickest(ctx context.Context, recipe deepRecipe, axis string, extent int64) (best outcome, err error) {
	r, err := s.save(recipe)
	if err != nil {
		return best, err
	}
	for i := range 3 {
		got, err := r.run(ctx, setting{subject: r, ranks: defaultRanks}.with(axis, extent).flags()...)
		if err != nil || got.Verdict != pass {
			return got, err
		}
		if i == 0 || got.Elements.Seconds < best.Elements.Seconds {
			best = got
		}
	}
	return best, nil
}
