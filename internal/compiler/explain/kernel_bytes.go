package explain

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

// KernelBytes is what the work of the compute stream must read and write in one call, on the rank that has
// most. An element counts once for each op that touches it, however often the op does.
func KernelBytes(plan *ir.Plan, binding *program.Binding) (most float64) {
	for index := range binding.Ranks {
		r, total := newRank(binding, index), 0.0
		for _, op := range plan.Ops {
			if view, is := op.(*ir.Reinterpret); op.Stream() == ir.Compute && (!is || !view.IsFree()) {
				total += r.accessBytes(op, ir.Reads(op)) + r.accessBytes(op, ir.Writes(op))
			}
		}
		most = max(most, total)
	}
	return most
}

func (r rank) accessBytes(op ir.Op, accesses []*ir.Access) (total float64) {
	touched := map[*ir.Buffer]float64{}
	for _, access := range accesses {
		elements := 1.0
		for _, at := range access.At {
			elements *= r.extent(at.Axis)
		}
		looksUp := slices.ContainsFunc(access.At, func(at ir.Coord) bool { return at.Via != nil })
		if m, is := op.(*ir.Map); is && looksUp && access.Buffer.Role == ir.Input { // a table may be mostly unread
			elements = min(elements, r.elements(m.Out.Buffer.Dims))
		}
		touched[access.Buffer] = max(touched[access.Buffer], elements*float64(ir.ElementBytes(access.DType())))
	}
	for _, bytes := range touched {
		total += bytes
	}
	return total
}
