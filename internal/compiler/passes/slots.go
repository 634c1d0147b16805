package passes

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// span is the ops, by index and inclusive, during which something is in use.
type span struct{ first, last int }

func (s *span) cover(other span) {
	s.first, s.last = min(s.first, other.first), max(s.last, other.last)
}

// Slots gives every temporary a workspace. Buffers share one if their lifetimes are disjoint; the
// scheduler then orders the streams around each hand-over.
func Slots(plan *ir.Plan) {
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
	// The chunks of a pipeline's ops interleave, so what one of them uses is in use throughout.
	pipelines := map[*ir.Pipeline]*span{}
	for i, op := range plan.Ops {
		if pipeline := op.Info().Pipeline; pipeline != nil {
			if pipelines[pipeline] == nil {
				pipelines[pipeline] = &span{i, i}
			}
			pipelines[pipeline].last = i
		}
	}

	var buffers []*ir.Buffer
	lives := map[*ir.Buffer]*span{}
	for i, op := range plan.Ops {
		for _, access := range ir.Touches(op) {
			buffer, use := access.Buffer.Outermost(), span{i, i}
			switch {
			case buffer.Role == ir.Table:
				use = span{0, len(plan.Ops)}
			case buffer.Role != ir.Temporary:
				continue
			case op.Info().Pipeline != nil:
				use = *pipelines[op.Info().Pipeline]
			}
			if lives[buffer] == nil {
				lives[buffer] = &use
				buffers = append(buffers, buffer)
			}
			lives[buffer].cover(use)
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
