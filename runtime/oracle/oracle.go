// Package oracle judges a kernel's results by interpreting its program on global tensors. It shares
// no code with the compiler's back end.
//
// For each element it computes the set of results that a correct kernel can give: one value for
// exact integers, and otherwise an interval that allows for rounding in any order of summation.
package oracle

import (
	"context"
	"fmt"
	"runtime"

	"github.com/cclgen/cclgen/runtime/internal/tensor"
	"github.com/cclgen/cclgen/runtime/program"
)

// Oracle holds a program with its sizes, params and inputs.
type Oracle struct {
	program *program.Program
	binding *program.Binding
	params  map[string]float64
	inputs  []tensor.Source

	conditions *Tally // or nil

	reused []bool // by ValueID: the same region may be asked for more than once
	cache  *cache
	passed *passedCells
	turns  chan struct{} // one for each running Verify, so that memory does not grow with the ranks
	budget float64       // in units of work, for one output on all ranks
}

// Report is the result of comparing one tile.
type Report struct {
	Checked, Total, Wrong int64     // elements compared, in the tile, and wrong among those compared
	First                 *Mismatch // the wrong element of lowest index; nil if there is none
}

// Mismatch is an element that no correct kernel gives.
type Mismatch struct {
	Output    string
	Rank      int
	Index     []int64 // in the global tensor; a partial output has the term first
	Got, Want string
	Tolerance float64 // how far from Want a result may lie; always finite
}

// New returns an oracle over the global input tensors, in declared order. Params left out take
// their defaults.
func New(p *program.Program, b *program.Binding, params map[string]float64, inputs []tensor.Source) *Oracle {
	o := &Oracle{
		program: p, binding: b, params: map[string]float64{}, inputs: inputs,
		reused: findReused(p), cache: newCache(), passed: &passedCells{},
		turns:  make(chan struct{}, min(runtime.GOMAXPROCS(0), runtime.NumCPU())),
		budget: workBudget,
	}
	for _, param := range p.Params {
		o.params[param.Name] = param.Default
	}
	for name, value := range params {
		o.params[name] = value
	}
	return o
}

// Verify checks one rank's tile of one output: all of it where that is cheap enough, and otherwise
// a sample. got reads the tile by tile-local flat index, and is called only from the caller's
// goroutine. Verify is safe for concurrent use.
func (o *Oracle) Verify(ctx context.Context, output, rank int, got tensor.Source) (Report, error) {
	if err := o.checkArguments(output, rank); err != nil {
		return Report{}, err
	}
	select {
	case o.turns <- struct{}{}:
		defer func() { <-o.turns }()
	case <-ctx.Done():
		return Report{}, context.Cause(ctx)
	}
	out := o.program.Outputs[output]
	if o.binding.Tile(out.Type, rank).Absent {
		return Report{}, nil
	}
	c := comparison{evaluator: evaluator{o, ctx}, output: out, tile: o.tileOf(out.Type, rank), got: got}
	c.replicated = o.copies(out.Type) > 1
	c.report.Total = c.tile.count(out.Type.Axes)
	if err := o.sample(out, c.tile, c.compare); err != nil {
		return Report{}, fmt.Errorf("verifying output %s: %w", out.Name, err)
	}
	return c.report, nil
}

func (o *Oracle) checkArguments(output, rank int) error {
	switch {
	case output < 0 || output >= len(o.program.Outputs):
		return fmt.Errorf("there is no output %d among %d", output, len(o.program.Outputs))
	case rank < 0 || rank >= o.binding.Ranks:
		return fmt.Errorf("there is no rank %d among %d", rank, o.binding.Ranks)
	case len(o.inputs) != len(o.program.Inputs()):
		return fmt.Errorf("the oracle was given %d inputs for a program of %d", len(o.inputs), len(o.program.Inputs()))
	}
	return nil
}

// tileOf returns the region of a tensor that a rank holds.
func (o *Oracle) tileOf(t program.Type, rank int) region {
	tile := o.binding.Tile(t, rank)
	lead := len(tile.Shape) - len(t.Axes)
	r := region{rank: rank}
	for i, axis := range t.Axes {
		r = r.with(axis, tile.Offset[lead+i], tile.Shape[lead+i])
	}
	return r
}

func isPartial(t program.Type) bool { return len(t.Layout.Partials) > 0 }
