package passes

import (
	"cmp"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// span is the ops, by index and inclusive, during which something is in use.
type span struct{ first, last int }

func (s *span) cover(other span) {
	s.first, s.last = min(s.first, other.first), max(s.last, other.last)
}

// shareWorkspaces gives every temporary a workspace. Buffers share one if their lifetimes are disjoint; the
// scheduler then orders the streams around each hand-over.
func shareWorkspaces(plan *ir.Plan) {
	buffers, lives := lifetimes(plan)
	busyUntil := map[*ir.Slot]int{}
	for _, buffer := range buffers {
		var best *ir.Slot
		for _, slot := range plan.Slots {
			if busyUntil[slot] < lives[buffer].first && slot.Route == buffer.GrowsWith() &&
				(best == nil || likeness(slot, buffer) > likeness(best, buffer)) {
				best = slot
			}
		}
		if best == nil {
			best = &ir.Slot{Index: len(plan.Slots), Route: buffer.GrowsWith()}
			plan.Slots = append(plan.Slots, best)
		}
		best.Buffers = append(best.Buffers, buffer)
		buffer.Slot, busyUntil[best] = best, lives[buffer].last
	}
}

// lifetimes returns the buffers that need a slot, in order of birth.
func lifetimes(plan *ir.Plan) ([]*ir.Buffer, map[*ir.Buffer]*span) {
	loops := map[*ir.Loop]*span{}
	for i, op := range plan.Ops {
		for _, loop := range op.Info().Loops {
			loops[loop] = cmp.Or(loops[loop], &span{i, i})
			loops[loop].last = i
		}
	}

	var buffers []*ir.Buffer
	lives := map[*ir.Buffer]*span{}
	live := func(buffer *ir.Buffer, during span) {
		if lives[buffer] == nil {
			lives[buffer], buffers = &during, append(buffers, buffer)
		}
		lives[buffer].cover(during)
	}
	for i, op := range plan.Ops {
		for _, access := range ir.Touches(op) {
			buffer := access.Buffer.Outermost()
			switch buffer.Role {
			case ir.Input, ir.Output:
				continue
			case ir.Table:
				live(buffer, span{0, len(plan.Ops)})
			case ir.Carried: // the two take turns in each other's memory
				live(buffer, span{i, i})
				live(buffer.Partner, span{i, i})
			case ir.Temporary:
				live(buffer, span{i, i})
			}
			// What is in use throughout a loop: all that chunks touch, since they interleave, and all that is
			// older than a pass.
			for _, loop := range op.Info().Loops {
				if loop.IsPipeline() || lives[buffer].first < loops[loop].first {
					live(buffer, *loops[loop])
				}
			}
		}
	}
	slices.SortStableFunc(buffers, func(a, b *ir.Buffer) int { return lives[a].first - lives[b].first })
	return buffers, lives
}

// likeness guesses how well buffer fits slot, since sizes are not known until run time.
func likeness(slot *ir.Slot, buffer *ir.Buffer) int {
	best := 0
	for _, other := range slot.Buffers {
		shared := 0
		for _, dim := range buffer.Dims {
			if slices.Contains(other.Dims, dim) {
				shared++
			}
		}
		best = max(best, shared)
	}
	return best
}
