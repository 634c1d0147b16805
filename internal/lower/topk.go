package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/ir"
	"github.com/cclgen/cclgen/runtime/program"
)

func (l *lowering) topIndex(value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	over, slots := l.sizes[value.Axis], l.sizes[value.Into[0]]
	rows := without(receivedFirst(x.Dims), over)
	x = l.arrange(x, x.Name, x.DType, slices.Concat(rows, []*ir.Axis{over}))

	segments := l.plan.NewAxis(ir.Axis{Name: value.Name + "_segments", Kind: ir.RowSegments, Kept: rows, Reduced: []*ir.Axis{over}})
	finalists := l.plan.NewBuffer(value.Name+"_finalists", program.I32, slices.Concat(rows, []*ir.Axis{segments, slots})...)
	out := l.plan.NewBuffer(value.Name, program.I32, slices.Concat(rows, []*ir.Axis{slots})...)
	l.add(&ir.TopK{In: x.All(), Out: out.All(), Finalists: finalists.All()})
	return out
}

// receivedFirst moves dispatched rows to the front, so that a chunk of them is one run of memory.
func receivedFirst(dims []*ir.Axis) []*ir.Axis {
	if i := slices.IndexFunc(dims, func(a *ir.Axis) bool { return a.Kind == ir.Received }); i > 0 {
		return leading(dims, dims[i])
	}
	return dims
}
