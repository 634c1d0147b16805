package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cclgen/cclgen/internal/harness/oracle"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

// failure is one reason for a FAIL. Only a wrong output has the fields from Output on.
type failure struct {
	Message string  `json:"message"`
	Rank    int     `json:"rank"`
	Worker  *int    `json:"worker,omitempty"` // if there are several
	Input   string  `json:"input,omitempty"`
	Output  string  `json:"output,omitempty"`
	Index   []int64 `json:"index,omitempty"`
	Got     string  `json:"got,omitempty"`
	Want    string  `json:"want,omitempty"`
}

// verify checks the outputs of a call, and that it has left its inputs alone.
func (w *worker) verify(ctx context.Context) error {
	var all []int
	for index, output := range w.arguments.Outputs {
		if _, err := output.Changes(ctx); err != nil { // which takes its prints
			return err
		}
		all = append(all, index)
	}
	comparisons, err := w.verifyOutputs(ctx, all)
	record := &w.result.examined
	if w.kind != "" { // only ordinary inputs count toward the verdict's figures
		record = &w.result.Case
	}
	for index, c := range comparisons {
		record.add(index, w.arguments.Outputs[index].Name, c.Report)
	}
	return err
}

// verifyAgain checks the last call, which would show state that a kernel carries over wrongly. An
// output with the same bits as after the first call needs no oracle.
func (w *worker) verifyAgain(ctx context.Context) error {
	var differing []int
	for index, output := range w.arguments.Outputs {
		changed, err := output.Changes(ctx)
		if err != nil {
			return err
		}
		if len(changed) > 0 {
			differing = append(differing, index)
		}
	}
	_, err := w.verifyOutputs(ctx, differing)
	return err
}

var errVerifyingSlow = errors.New("verifying took too long")

// verifyOutputs takes at most --timeout. Samples end after half of that, to leave time for screening the rest.
func (w *worker) verifyOutputs(ctx context.Context, outputs []int) ([]*oracle.Comparison, error) {
	start := time.Now()
	defer func() { w.result.Verifying += time.Since(start) }()
	var comparisons []*oracle.Comparison
	left, err := w.withinTimeout(ctx, w.options.Timeout, func(ctx context.Context) error {
		for i, index := range outputs {
			request := w.request(index)
			if !w.options.CompareAll {
				request.Until = start.Add(w.options.Timeout / 2 * time.Duration(i+1) / time.Duration(len(outputs)))
			}
			c, err := w.oracle().Verify(ctx, request)
			if c != nil {
				comparisons = append(comparisons, c)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = w.screen(ctx, comparisons, left)
	}
	return comparisons, err
}

// screen finishes the comparisons within some time, and records what is wrong.
func (w *worker) screen(ctx context.Context, comparisons []*oracle.Comparison, limit time.Duration) error {
	if err := w.verifyInputs(ctx); err != nil { // before the generated kernel has run on them
		return err
	}
	peers, err := w.peerOutputs(ctx, comparisons)
	if err != nil {
		return err
	}
	_, err = w.withinTimeout(ctx, limit, func(ctx context.Context) error {
		for _, c := range comparisons {
			var peer tensor.Source
			if peers != nil {
				peer = peers[c.Output]
			}
			if err := c.Screen(ctx, peer); err != nil {
				return err
			}
		}
		return nil
	})
	for _, c := range comparisons {
		w.failIfWrong(c)
	}
	return err
}

// withinTimeout runs a part of verifying, and returns the time that is left. Running out of it is no error.
func (w *worker) withinTimeout(ctx context.Context, limit time.Duration, part func(context.Context) error) (time.Duration, error) {
	end := time.Now().Add(limit)
	ctx, cancel := context.WithDeadlineCause(ctx, end, errVerifyingSlow)
	defer cancel()
	err := part(ctx)
	if errors.Is(err, errVerifyingSlow) {
		err, w.result.Unsettled = nil, fmt.Sprintf(
			"verifying call %d did not finish within %v; raise --timeout, or lower the sizes with --size", w.calls, w.options.Timeout)
	}
	return time.Until(end), err
}

func (w *worker) request(index int) oracle.Request {
	output := w.arguments.Outputs[index]
	request := oracle.Request{Output: index, Rank: w.rank.Index(), Got: output, Seed: w.options.Seed<<20 + uint64(w.calls)}
	if stage := w.stage; w.rank.Index() == 0 && w.progress.OnTerminal() {
		request.Progress = func(compared, total int64) {
			w.progress.Set(fmt.Sprintf("%s: %s has %d of %d elements compared", stage, output.Name, compared, total))
		}
	}
	return request
}

// likeARounding is the most that a few roundings to 16 bits move an element, as a share of its output's scale.
const likeARounding = 0.016

func (w *worker) failIfWrong(c *oracle.Comparison) {
	output, m := w.arguments.Outputs[c.Output], c.First
	if m == nil {
		if bias := c.Bias(); bias != "" {
			message := fmt.Sprintf("output %s on rank %d: each element may be right, but %s (in call %d)", output.Name, c.Rank, bias, w.calls)
			w.fail(failure{Message: message, Rank: c.Rank, Output: output.Name})
		}
		return
	}
	message := fmt.Sprintf("output %s%s on rank %d: got %s, want %s", m.Output, formatIndex(m.Index), m.Rank, m.Got, m.Want)
	if m.Tolerance > 0 {
		message += fmt.Sprintf(" within %.3g", m.Tolerance)
	}
	message += fmt.Sprintf(" (%d wrong of %d checked, in call %d)", c.Wrong, c.Compared, w.calls)
	if w.judged != nil && output.HoldsPoison(m.Index) {
		message += "; it holds poison, so it was never written, or was made from memory that never was"
	}
	if c.Furthest > 0 && c.Furthest < likeARounding && c.Wrong*100 > c.Compared && (w.judged != nil || w.stored != nil) &&
		slices.ContainsFunc(w.manifest.Program.Values, func(v program.Value) bool { return v.Type.DType.IsHalf() }) {
		message += fmt.Sprintf("; none is off by more than %s of the output's scale: a small fault, or a rounding to 16 bits "+
			"that the recipe has no `as` for, or has elsewhere", oracle.Percent(c.Furthest))
	}
	w.result.Wrong += c.Wrong
	w.fail(failure{Message: message, Rank: m.Rank, Output: m.Output, Index: m.Index, Got: m.Got, Want: m.Want})
}

func (w *worker) verifyInputs(ctx context.Context) error {
	for _, input := range w.arguments.Inputs {
		if input.Consumed {
			continue
		}
		changed, err := input.Changes(ctx)
		if err != nil {
			return err
		}
		if len(changed) > 0 {
			message := fmt.Sprintf("input %s on rank %d was overwritten, but the recipe does not consume it "+
				"(first within elements %d to %d of the rank's tile)",
				input.Name, w.rank.Index(), changed[0].First, changed[0].First+changed[0].N-1)
			w.fail(failure{Message: message, Rank: w.rank.Index(), Input: input.Name})
		}
	}
	return nil
}

func formatIndex(index []int64) string { return strings.ReplaceAll(fmt.Sprint(index), " ", ", ") }
