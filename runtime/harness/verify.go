package harness

import (
	"context"
	"fmt"
	"strings"

	"github.com/cclgen/cclgen/runtime/oracle"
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

// verify checks the first call.
func (w *worker) verify(ctx context.Context) error {
	for index, output := range w.arguments.outputs {
		if output.box.Absent {
			continue
		}
		found, err := w.verifyOutput(ctx, index)
		if err != nil {
			return err
		}
		w.result.Checked += found.Checked
		w.result.Total += found.Total
		if _, err := output.changes(ctx, w.arguments.scratch); err != nil {
			return err
		}
	}
	return w.verifyInputs(ctx)
}

// verifyAgain checks the last call, which would show state that a kernel carries over wrongly. An
// output with the same bits as after the first call needs no oracle.
func (w *worker) verifyAgain(ctx context.Context) error {
	for index, output := range w.arguments.outputs {
		changed, err := output.changes(ctx, w.arguments.scratch)
		if err == nil && len(changed) > 0 {
			_, err = w.verifyOutput(ctx, index)
		}
		if err != nil {
			return err
		}
	}
	return w.verifyInputs(ctx)
}

func (w *worker) verifyOutput(ctx context.Context, index int) (oracle.Report, error) {
	output := w.arguments.outputs[index]
	found, err := w.oracle().Verify(ctx, index, w.rank.Index(), output.array)
	if err != nil {
		return found, fmt.Errorf("verifying output %q: %w", output.name, err)
	}
	if m := found.First; m != nil {
		message := fmt.Sprintf("output %s%s on rank %d: got %s, want %s",
			m.Output, formatIndex(m.Index), m.Rank, m.Got, m.Want)
		if m.Tolerance > 0 {
			message += fmt.Sprintf(" within %.3g", m.Tolerance)
		}
		message += fmt.Sprintf(" (%d wrong of %d checked, in call %d)", found.Wrong, found.Checked, w.calls)
		if w.judged != nil && output.holdsPoison(m.Index) {
			message += "; it holds poison, so it was never written, or was made from memory that never was"
		}
		w.result.Wrong += found.Wrong
		w.fail(failure{Message: message, Rank: m.Rank, Output: m.Output, Index: m.Index, Got: m.Got, Want: m.Want})
	}
	return found, nil
}

func (w *worker) verifyInputs(ctx context.Context) error {
	for _, input := range w.arguments.inputs {
		if input.consumed {
			continue
		}
		changed, err := input.changes(ctx, w.arguments.scratch)
		if err != nil {
			return err
		}
		if len(changed) > 0 {
			message := fmt.Sprintf("input %s on rank %d was overwritten, but the recipe does not consume it "+
				"(first within elements %d to %d of the rank's tile)",
				input.name, w.rank.Index(), changed[0].first, changed[0].first+changed[0].n-1)
			w.fail(failure{Message: message, Rank: w.rank.Index(), Input: input.name})
		}
	}
	return nil
}

func formatIndex(index []int64) string { return strings.ReplaceAll(fmt.Sprint(index), " ", ", ") }
