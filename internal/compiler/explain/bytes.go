package explain

import (
	"math"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/extent"
)

// routeHeadroom is how much more than it needs a workspace for received rows takes when it grows.
const routeHeadroom = 1.25

type rank struct{ *extent.Rank }

func newRank(binding *program.Binding, index int) rank {
	return rank{&extent.Rank{Binding: binding, Index: index}}
}

// wireBytes is what this rank sends to others for op.
func (r rank) wireBytes(op ir.Op) float64 {
	if bytes := ir.Sends(op); bytes.IsSet() {
		return r.Eval(bytes)
	}
	return 0
}

func (r rank) bytes(buffer *ir.Buffer) float64 {
	return r.Eval(buffer.Elements()) * float64(ir.ElementBytes(buffer.DType))
}

func (r rank) memory(plan *ir.Plan) Memory {
	var m Memory
	for _, argument := range plan.Arguments {
		switch {
		case argument.Role == ir.Input:
			m.Inputs += r.bytes(argument)
		case argument.Twin != nil:
			m.Outputs += max(r.bytes(argument)-r.bytes(argument.Twin), 0)
		default:
			m.Outputs += r.bytes(argument)
		}
	}
	for _, slot := range plan.Slots {
		largest := 0.0
		for _, buffer := range slot.Buffers {
			largest = max(largest, r.bytes(buffer))
		}
		if slot.Route != nil {
			largest *= routeHeadroom
		}
		m.Workspace += math.Ceil(largest)
	}
	m.Total = m.Inputs + m.Outputs + m.Workspace
	return m
}

// KernelBytes is what the work of the compute stream must read and write in one call, on the rank that has
// most. An element counts once for each op that touches it, however often the op does.
func KernelBytes(plan *ir.Plan, binding *program.Binding) (most float64) {
	for index := range binding.Ranks {
		r, total := newRank(binding, index), 0.0
		for _, op := range plan.Ops {
			if op.Stream() == ir.Compute && !ir.IsFree(op) {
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
		elements := r.Eval(ir.Repeated(op, ir.Product(ir.InAll, access.Axes()...)))
		looksUp := slices.ContainsFunc(access.At, func(at ir.Coord) bool { return at.Via != nil })
		if m, is := op.(*ir.Map); is && looksUp && access.Buffer.Role == ir.Input { // a table may be mostly unread
			elements = min(elements, r.Eval(m.Out.Buffer.Elements()))
		}
		touched[access.Buffer] = max(touched[access.Buffer], elements*float64(ir.ElementBytes(access.DType())))
	}
	for _, bytes := range touched {
		total += bytes
	}
	return total
}
