package ir

import (
	"errors"
	"fmt"
	"slices"
)

// verifyOrder proves that any two uses of the same memory, one of them a write, are ordered by a stream or by
// events; that each read finds what its buffer's writer left; and that all work comes before the end of the call.
// It shares no code with the scheduler: it plays the schedule with vector clocks.
func (p *Plan) verifyOrder() error {
	if !slices.Equal(OpsOf(p.Schedule...), p.Ops) {
		return errors.New("the schedule does not issue each op once, in order")
	}
	// Three passes show all that more would, since carried buffers are back in their places after two.
	for _, passes := range []int{0, 1, 3} {
		s := &simulation{
			passes: passes, pass: map[*Loop]int{}, swapped: map[*Loop]bool{},
			events: map[eventOfChunk]clock{}, uses: map[any][]use{},
		}
		if err := s.play(Nest(p.Setup, 0)); err != nil {
			return err
		}
		s.clocks[Comm] = s.clocks[Compute] // the host waits for the setup
		if err := s.play(p.Schedule); err != nil {
			return err
		}
		if other := p.Finishes.Other(); s.clocks[p.Finishes][other] < s.clocks[other][other] {
			return fmt.Errorf("the call ends with the %s stream, while the %s stream may have work left", p.Finishes, other)
		}
	}
	return nil
}

// clock counts the ops of each stream that have finished.
type clock [2]int

func (c *clock) join(other clock) { *c = clock{max(c[0], other[0]), max(c[1], other[1])} }

type eventOfChunk struct {
	event *Event
	chunk int
}

type simulation struct {
	passes  int // of each loop, but that a pipeline has at least one
	pass    map[*Loop]int
	swapped map[*Loop]bool
	clocks  [2]clock // what the next op of each stream comes after
	events  map[eventOfChunk]clock
	uses    map[any][]use // by allocation
}

// use is one access of one issue of an op.
type use struct {
	op     Op
	time   int // on its stream
	buffer *Buffer
	writes bool

	// If it keeps to one chunk: of which pipeline, along which axis.
	pipeline *Loop
	along    *Axis
	chunk    int
}

func (s *simulation) play(body []Instr) error {
	for _, instr := range body {
		var err error
		switch instr := instr.(type) {
		case Issue:
			err = s.issue(instr.Op)
		case *For:
			err = s.loop(instr)
		case Record:
			s.events[eventOfChunk{instr.Event, s.pass[instr.Pipeline]}] = s.clocks[instr.Stream]
		case Wait:
			recorded, ok := s.events[eventOfChunk{instr.Event, s.pass[instr.Event.Pipeline]}]
			if !ok {
				err = fmt.Errorf("the %s stream waits for the event %s before it is recorded", instr.Stream, instr.Event.Name)
			}
			s.clocks[instr.Stream].join(recorded)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *simulation) loop(loop *For) error {
	for pass := 0; pass < s.passes || pass == 0 && loop.IsPipeline(); pass++ {
		s.pass[loop.Loop] = pass
		if err := s.play(loop.Body); err != nil {
			return err
		}
		s.swapped[loop.Loop] = !s.swapped[loop.Loop]
	}
	return nil
}

func (s *simulation) issue(op Op) error {
	stream := op.Stream()
	s.clocks[stream][stream]++
	reads := Reads(op)
	for i, access := range append(reads, Writes(op)...) {
		u := use{op: op, time: s.clocks[stream][stream], buffer: access.Buffer.Viewed(), writes: i >= len(reads)}
		for _, at := range access.At {
			// A route's tables lead from a chunk's rows to rows of the same chunk.
			if loop := at.Axis.Chunks; loop != nil && op.Info().IsIn(loop) && (at.Axis.Kind == Part || at.Via != nil) {
				u.pipeline, u.along, u.chunk = loop, at.Axis.Root(), s.pass[loop]
			}
		}
		if err := s.add(u); err != nil {
			return err
		}
	}
	if HostWaits(op) {
		s.clocks[stream.Other()].join(s.clocks[stream])
	}
	return nil
}

func (s *simulation) add(u use) error {
	memory := s.allocation(u.buffer)
	foundWriter := u.writes || s.passes == 0 // what a loop of no passes would have written is empty
	for _, earlier := range slices.Backward(s.uses[memory]) {
		if !earlier.writes && !u.writes || earlier.isApartFrom(u) {
			continue
		}
		if stream := earlier.op.Stream(); s.clocks[u.op.Stream()][stream] < earlier.time {
			return fmt.Errorf("no event orders step %s's use of %s after step %s's use of %s",
				u.op.Info().Step, u.buffer.Name, earlier.op.Info().Step, earlier.buffer.Name)
		}
		if foundWriter || earlier.spares(u.buffer) {
			continue
		}
		if foundWriter = true; earlier.buffer != u.buffer && earlier.buffer != u.buffer.Partner {
			return fmt.Errorf("step %s reads %s after step %s has written %s over it",
				u.op.Info().Step, u.buffer.Name, earlier.op.Info().Step, earlier.buffer.Name)
		}
	}
	if u.writes && u.pipeline == nil && !u.spares(nil) {
		s.uses[memory] = nil // what comes after this write comes after them all
	}
	s.uses[memory] = append(s.uses[memory], u)
	return nil
}

func (s *simulation) allocation(buffer *Buffer) any {
	if outer := buffer.Outermost(); s.swapped[outer.Carrier] {
		return outer.Partner.Allocation()
	}
	return buffer.Allocation()
}

// isApartFrom reports whether two uses are of different chunks of one array.
func (u use) isApartFrom(other use) bool {
	array := func(b *Buffer) *Buffer {
		if b = b.Outermost(); b.Twin != nil {
			return b.Twin
		}
		return b
	}
	return u.pipeline != nil && u.pipeline == other.pipeline && u.chunk != other.chunk && u.along == other.along &&
		array(u.buffer) == array(other.buffer)
}

// spares reports whether a write in place leaves the given operand, or for nil any, as it was.
func (u use) spares(operand *Buffer) bool {
	c, ok := u.op.(*Collective)
	return IsFree(u.op) || ok && c.Reduce == "" && u.buffer == c.Into.Data.Buffer.Viewed() && (operand == nil || operand == c.From.Data.Buffer.Viewed())
}
