package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

const (
	factor       = 1.02
	defaultRanks = 2
)

// toSeconds keeps the widths of a preset, and cuts its batch.
var toSeconds = cut{work: 2e7, share: 0.5, least: 2}

// scaled has the oracle judge the generated kernel's outputs, with one of them multiplied.
func (s *session) scaled(ctx context.Context) ([]row, error) {
	var settings []setting
	for _, r := range s.shipped {
		if !slices.ContainsFunc(r.program.Outputs, func(o program.Output) bool { return o.Type.DType.IsFloat() }) {
			continue
		}
		settings = append(settings, setting{subject: r, ranks: defaultRanks})
		for _, preset := range r.program.PresetNames() {
			if s.wide {
				settings = append(settings, setting{subject: r, ranks: defaultRanks, preset: preset}.cut(toSeconds))
			}
		}
	}
	result := row{measure: fmt.Sprintf("a float output times %g, at a shipped recipe's own sizes and at each preset's widths", factor), target: fail}
	var tried, failed int
	err := each(ctx, s.jobs, settings, func(ctx context.Context, at setting) error {
		s.announce("scaling %s %v", at.name, at.flags())
		return s.inFolder(at.name, func(dir string) (keep bool, err error) {
			right := filepath.Join(dir, "right.safetensors")
			if got, err := at.run(ctx, at.flags("--outputs", right)...); err != nil {
				return false, err
			} else if got.Verdict != pass {
				s.remark(&result.misses, at.name+", before any scaling", got)
				return true, nil
			}
			for _, output := range at.program.Outputs {
				if !output.Type.DType.IsFloat() {
					continue
				}
				wrong := filepath.Join(dir, "scaled_"+output.Name+".safetensors")
				if err := s.scaleOutput(ctx, right, wrong, output.Name, factor); err != nil {
					return keep, err
				}
				got, err := at.run(ctx, at.flags("--verify-outputs", wrong)...)
				if err != nil {
					return keep, err
				}
				s.locked(func() { tried++ })
				if got.Verdict == fail {
					s.locked(func() { failed++ })
					continue
				}
				keep = true
				s.remark(&result.misses, fmt.Sprintf("%s with %s times %g", at.name, output.Name, factor), got)
			}
			return keep, nil
		})
	})
	result.result = fmt.Sprintf("%d of %d FAIL", failed, tried)
	return []row{result}, err
}
