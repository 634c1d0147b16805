package passes

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

const none = -1

// Events fills in the plan's events and stages.
func Events(plan *ir.Plan) {
	waits := dependencies(plan)
	var names ir.Names
	events := map[int]*ir.Event{}
	for i, op := range plan.Ops {
		if slices.Contains(waits, i) {
			events[i] = &ir.Event{Name: names.Claim(ir.Writes(op)[0].Buffer.Name), After: op}
			plan.Events = append(plan.Events, events[i])
		}
	}

	var previous ir.Op
	for i, op := range plan.Ops {
		pipeline := op.Info().Pipeline
		// Compute that follows a collective gets a loop of its own. In the same loop it would hold
		// the next chunk's compute back until this chunk's collective had finished.
		if previous != nil && pipeline != nil && previous.Stream() == ir.Comm && op.Stream() == ir.Compute {
			plan.Stages = append(plan.Stages, ir.Stage{Pipeline: pipeline})
		}
		if event := events[waits[i]]; event != nil {
			in := pipeline
			if event.After.Info().Pipeline != pipeline {
				in = nil // once is enough
			}
			issue(plan, in, ir.Wait{Stream: op.Stream(), Event: event})
		}
		issue(plan, pipeline, op)
		if events[i] != nil {
			issue(plan, pipeline, ir.Record{Event: events[i]})
		}
		previous = op
	}
	if event := events[waits[len(plan.Ops)]]; event != nil {
		issue(plan, nil, ir.Wait{Stream: plan.Finishes, Event: event})
	}
	plan.Stages = slices.DeleteFunc(plan.Stages, func(s ir.Stage) bool { return len(s.Instrs) == 0 })
}

func issue(plan *ir.Plan, pipeline *ir.Pipeline, instr ir.Instr) {
	if len(plan.Stages) == 0 || plan.Stages[len(plan.Stages)-1].Pipeline != pipeline {
		plan.Stages = append(plan.Stages, ir.Stage{Pipeline: pipeline})
	}
	stage := &plan.Stages[len(plan.Stages)-1]
	stage.Instrs = append(stage.Instrs, instr)
}

// dependencies returns, for each op and then for the end of the call, the op of the other stream
// that it must wait for, or none. It also picks the stream that finishes the call.
func dependencies(plan *ir.Plan) []int {
	var waits []int
	latest := [2]int{none, none} // each stream's last op
	seen := [2]int{none, none}   // the last op of the other stream that each stream comes after
	written, touched := [2]map[any]int{{}, {}}, [2]map[any]int{{}, {}}
	for i, op := range plan.Ops {
		own, other := op.Stream(), 1-op.Stream()
		need := max(lastUse(written[other], ir.Reads(op)), lastUse(touched[other], ir.Writes(op)))
		if need <= seen[own] {
			need = none
		}
		waits = append(waits, need)
		seen[own], latest[own] = max(seen[own], need), i
		for _, access := range ir.Touches(op) {
			touched[own][memory(access.Buffer)] = i
		}
		for _, access := range ir.Writes(op) {
			written[own][memory(access.Buffer)] = i
		}
		if _, hostWaits := op.(*ir.ReadCounts); hostWaits {
			seen[other] = i
		}
	}

	plan.Finishes = ir.Compute
	switch {
	case seen[ir.Compute] >= latest[ir.Comm]:
		return append(waits, none)
	case seen[ir.Comm] >= latest[ir.Compute]:
		plan.Finishes = ir.Comm
		return append(waits, none)
	default:
		return append(waits, latest[ir.Comm])
	}
}

func lastUse(uses map[any]int, accesses []*ir.Access) int {
	last := none
	for _, access := range accesses {
		if at, ok := uses[memory(access.Buffer)]; ok {
			last = max(last, at)
		}
	}
	return last
}

// memory identifies the allocation that a buffer may occupy.
func memory(buffer *ir.Buffer) any {
	switch outer := buffer.Outermost(); {
	case outer.Slot != nil:
		return outer.Slot
	case outer.Twin != nil:
		return outer.Twin
	default:
		return outer
	}
}
