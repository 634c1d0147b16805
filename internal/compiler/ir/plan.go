package ir

import (
	"fmt"
	"strings"

	"github.com/cclgen/cclgen/internal/program"
)

// Plan is a compiled recipe. Each pass fills in or refines a part of it.
type Plan struct {
	Program *program.Program

	Sizes     []*Axis // as Program.Sizes, then the dimensions of a declared mesh
	Splits    []*Axis // as Program.Splits
	Ranks     *Axis
	Params    []*Param
	Arguments []*Buffer // inputs, then outputs
	Teams     []*Team   // the dimensions of the mesh

	Setup []Op // run when sizes are bound
	Ops   []Op // run on every call, in this order of issue

	Consumed []*Buffer
	Notes    []Note

	Slots    []*Slot
	Events   []*Event
	Stages   []Stage
	Finishes Stream // a call is finished when this stream is idle

	AxisNames, BufferNames Names
}

// Note explains a choice that the author of a recipe may not expect.
type Note struct{ Step, Text string }

// Stage is a run of instructions that is issued once, or once for each chunk of a pipeline.
type Stage struct {
	Pipeline *Pipeline
	Instrs   []Instr
}

// Instr is an Op, a Record or a Wait.
type Instr interface{ instr() }

// Event marks the end of an op. In a pipeline it stands for one event per chunk.
type Event struct {
	Name  string
	After Op
}

// Record records Event on the stream of its op.
type Record struct{ Event *Event }

// Wait holds Stream back until Event: the current chunk's inside its pipeline, else the last one's.
type Wait struct {
	Stream Stream
	Event  *Event
}

func (Record) instr() {}
func (Wait) instr()   {}

// NewAxis adds an axis, and makes its name unique.
func (p *Plan) NewAxis(axis Axis) *Axis {
	axis.Name = p.AxisNames.Claim(axis.Name)
	return &axis
}

// NewBuffer adds a temporary.
func (p *Plan) NewBuffer(name string, dtype program.DType, dims ...*Axis) *Buffer {
	return &Buffer{Name: p.BufferNames.Claim(name), DType: dtype, Dims: dims}
}

// Notef adds a note on the step of op.
func (p *Plan) Notef(op Op, format string, args ...any) {
	p.Notes = append(p.Notes, Note{Step: op.Info().Step, Text: fmt.Sprintf(format, args...)})
}

// Manifest returns what the runtime needs to know of the plan.
func (p *Plan) Manifest() program.Manifest {
	manifest := program.Manifest{Program: p.Program, Work: p.work()}
	inputs := p.Program.Inputs()
	for _, input := range p.Consumed {
		manifest.Consumed = append(manifest.Consumed, inputs[input.Argument].Name)
	}
	for i, output := range p.Arguments[len(inputs):] {
		if output.Twin != nil {
			manifest.Views = append(manifest.Views,
				program.View{Output: p.Program.Outputs[i].Name, Input: inputs[output.Twin.Argument].Name})
		}
	}
	return manifest
}

// Names hands out distinct names that are safe after a prefix in C++. The zero value is ready.
type Names struct{ taken map[string]bool }

// Claim returns wanted, or the nearest name that is free.
func (n *Names) Claim(wanted string) string {
	// C++ reserves names with two underscores in a row, and a top_k's values have a dot.
	stem := strings.Join(strings.FieldsFunc(wanted, func(r rune) bool { return r == '_' || r == '.' }), "_")
	if stem == "" {
		stem = "unnamed"
	}
	if n.taken == nil {
		n.taken = map[string]bool{}
	}
	name := stem
	for i := 2; n.taken[name]; i++ {
		name = fmt.Sprintf("%s_%d", stem, i)
	}
	n.taken[name] = true
	return name
}
