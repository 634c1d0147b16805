package passes

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// schedule orders a rank's two streams. Afterwards any two ops that touch the same memory, one of them
// writing, are ordered by their stream or by an event, no wait is implied by another in the same loop,
// and all work happens before the end of one stream.
func schedule(plan *ir.Plan) {
	s := &scheduler{plan: plan}
	b := s.block(plan.Ops, nil)
	plan.Finishes = ir.Compute
	switch {
	case b.seen[ir.Compute] >= b.latest[ir.Comm]:
	case b.seen[ir.Comm] >= b.latest[ir.Compute]:
		plan.Finishes = ir.Comm
	default:
		b.lastWaits[ir.Compute] = b.latest[ir.Comm]
	}
	plan.Schedule = s.instructions(b)
}

const none = -1

var streams = []ir.Stream{ir.Compute, ir.Comm}

type scheduler struct {
	plan  *ir.Plan
	names ir.Names
}

// task is an op, or a whole loop that is no pipeline. Such a loop is ordered within itself, and as a
// unit with what is around it, so it may have any number of passes.
type task struct {
	instr    ir.Instr
	ops      [2][]ir.Op // by stream
	pipeline *ir.Loop
	waits    [2]int // for each stream, the task whose work on the other it waits for, or none
}

// block is the tasks of the call, or of one pass of a loop.
type block struct {
	tasks     []task
	lastWaits [2]int // as a task's waits, after all tasks

	latest           [2]int // each stream's last task
	seen             [2]int // the last task of the other stream that each stream comes after
	written, touched [2]map[any]int
}

// block finds the dependencies among ops, which all lie in the loops around.
func (s *scheduler) block(ops []ir.Op, around []*ir.Loop) *block {
	nothing := [2]int{none, none}
	b := &block{lastWaits: nothing, latest: nothing, seen: nothing, written: [2]map[any]int{{}, {}}, touched: [2]map[any]int{{}, {}}}
	for len(ops) > 0 {
		t, n, depth := task{instr: ir.Issue{Op: ops[0]}}, 1, len(around)
		loops := ops[0].Info().Loops
		if depth < len(loops) && loops[depth].IsPipeline() {
			t.pipeline, depth = loops[depth], depth+1
		}
		if depth < len(loops) {
			n = ir.RunIn(loops[depth], ops)
			t.instr = s.loop(ops[:n], loops[:depth+1])
		}
		for _, op := range ops[:n] {
			t.ops[op.Stream()] = append(t.ops[op.Stream()], op)
		}
		b.add(t, around)
		ops = ops[n:]
	}
	return b
}

// loop ends each pass with the waits that the next one needs.
func (s *scheduler) loop(ops []ir.Op, loops []*ir.Loop) *ir.For {
	b := s.block(ops, loops)
	for _, stream := range streams {
		own := slices.DeleteFunc(slices.Clone(ops), func(op ir.Op) bool { return op.Stream() != stream })
		b.lastWaits[stream] = b.need(stream, own, loops[:len(loops)-1])
	}
	return &ir.For{Loop: loops[len(loops)-1], Body: s.instructions(b)}
}

func (b *block) add(t task, around []*ir.Loop) {
	index := len(b.tasks)
	for _, stream := range streams {
		t.waits[stream] = b.need(stream, t.ops[stream], around)
		b.seen[stream] = max(b.seen[stream], t.waits[stream])
	}
	for _, stream := range streams {
		for _, op := range t.ops[stream] {
			b.latest[stream] = index
			for _, memory := range memories(ir.Touches(op), around) {
				b.touched[stream][memory] = index
			}
			for _, memory := range memories(ir.Writes(op), around) {
				b.written[stream][memory] = index
			}
		}
	}
	if issue, ok := t.instr.(ir.Issue); ok && ir.HostWaits(issue.Op) {
		b.seen[issue.Op.Stream().Other()] = index
	}
	b.tasks = append(b.tasks, t)
}

// need returns the last task that ops on a stream must wait for and have not, or none.
func (b *block) need(stream ir.Stream, ops []ir.Op, around []*ir.Loop) int {
	need := none
	after := func(uses map[any]int, accesses []*ir.Access) {
		for _, memory := range memories(accesses, around) {
			if at, ok := uses[memory]; ok && at > b.seen[stream] {
				need = max(need, at)
			}
		}
	}
	for _, op := range ops {
		after(b.written[stream.Other()], ir.Reads(op))
		after(b.touched[stream.Other()], ir.Writes(op))
	}
	return need
}

// memories returns the allocations that accesses may touch. A carried buffer has one only within a pass of its loop.
func memories(accesses []*ir.Access, around []*ir.Loop) []any {
	var found []any
	for _, access := range accesses {
		found = append(found, access.Buffer.Allocation())
		if outer := access.Buffer.Outermost(); outer.Partner != nil && !slices.Contains(around, outer.Carrier) {
			found = append(found, outer.Partner.Allocation())
		}
	}
	return found
}

// instructions puts the records and waits around a block's tasks, and the loops of pipelines around those.
func (s *scheduler) instructions(b *block) []ir.Instr {
	events := s.events(b)
	var body []ir.Instr
	var open *ir.For // the run of a pipeline's loop that is being filled
	issue := func(pipeline *ir.Loop, instr ir.Instr) {
		if pipeline == nil {
			body, open = append(body, instr), nil
			return
		}
		if open == nil || open.Loop != pipeline {
			open = &ir.For{Loop: pipeline}
			body = append(body, open)
		}
		open.Body = append(open.Body, instr)
	}
	wait := func(waits [2]int, pipeline *ir.Loop) {
		for _, stream := range streams {
			switch event := events[stream.Other()][waits[stream]]; {
			case event == nil:
			case event.Pipeline == pipeline:
				issue(pipeline, ir.Wait{Stream: stream, Event: event})
			default: // once is enough
				issue(nil, ir.Wait{Stream: stream, Event: event})
			}
		}
	}
	for i, t := range b.tasks {
		// Compute that follows a collective gets a run of its own. In the same run it would hold
		// the next chunk's compute back until this chunk's collective had finished.
		if i > 0 && b.tasks[i-1].ops[ir.Comm] != nil && t.ops[ir.Compute] != nil {
			open = nil
		}
		wait(t.waits, t.pipeline)
		issue(t.pipeline, t.instr)
		for _, stream := range streams {
			if event := events[stream][i]; event != nil {
				issue(t.pipeline, ir.Record{Event: event})
			}
		}
	}
	wait(b.lastWaits, nil)
	return body
}

// events makes one for each task and stream that something waits for.
func (s *scheduler) events(b *block) [2]map[int]*ir.Event {
	events := [2]map[int]*ir.Event{{}, {}}
	for _, waiting := range append(slices.Clone(b.tasks), task{waits: b.lastWaits}) {
		for _, stream := range streams {
			if at := waiting.waits[stream.Other()]; at != none {
				ops := b.tasks[at].ops[stream]
				after := ops[len(ops)-1]
				name := after.Info().Step
				if writes := ir.Writes(after); len(writes) > 0 {
					name = writes[0].Buffer.Name
				}
				events[stream][at] = &ir.Event{Name: s.names.Claim(name), Stream: stream, Pipeline: b.tasks[at].pipeline, After: after}
				s.plan.Events = append(s.plan.Events, events[stream][at])
			}
		}
	}
	return events
}
