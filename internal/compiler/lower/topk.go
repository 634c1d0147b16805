package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

func (l *lowering) topIndex(id program.ValueID, value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	over, slots := l.named(spaceOf(x.Dims), []string{value.Axis})[0], l.sizes[value.Into[0]]
	rows := without(receivedFirst(x.Dims), over)
	x = l.arrange(x, x.Name, x.DType, slices.Concat(rows, []*ir.Axis{over}))

	segments := l.plan.NewAxis(ir.Axis{Name: value.Name + "_segments", Kind: ir.RowSegments, Kept: rows, Reduced: []*ir.Axis{over}})
	finalists := l.plan.NewBuffer(value.Name+"_finalists", program.I32, slices.Concat(rows, []*ir.Axis{segments, slots})...)
	out := l.plan.NewBuffer(value.Name, program.I32, slices.Concat(rows, []*ir.Axis{slots})...)
	l.add(&ir.TopK{In: x.All(), Out: out.All(), Finalists: finalists.All()})
	if value.Across != "" {
		return l.mergeTop(id, value.Name, x, out)
	}
	return out
}

// mergeTop finishes a top_k over a split axis, the last of x. picked holds the winners of this rank's block.
func (l *lowering) mergeTop(id program.ValueID, name string, x, picked *ir.Buffer) *ir.Buffer {
	block, slots := x.Dims[len(x.Dims)-1], picked.Dims[len(picked.Dims)-1]
	pair, wire := l.plan.NewAxis(ir.Axis{Name: name + "_pair", Kind: ir.Pair}), pairType(x.DType)
	s := spaceOf(leading(picked.Dims, pair))
	index := plus(ir.Cast(s.read(picked), program.I64), &ir.Begin{Axis: block})
	score := s.read(x)
	score.At[len(x.Dims)-1] = ir.Coord{Axis: block, Via: ir.Cast(s.read(picked), program.I64), Checked: true}
	index = below(s.at[slots], &ir.Extent{Axis: block}, index, &ir.Extent{Axis: block.Parent})
	own := l.compute(name+"_winners", s.axes, below(s.at[pair], integer(1), ir.Cast(score, wire), ir.Cast(index, wire)))

	all := l.stack(name+"_all_winners", block.Team, own, nil)
	out := l.plan.NewBuffer(name+"_merged", program.I32, slices.Clone(picked.Dims)...)
	l.topValues[id] = l.plan.NewBuffer(name+"_values", wire, slices.Clone(picked.Dims)...)
	l.add(&ir.MergeTop{Over: block.Parent, In: all.All(), Out: out.All(), Values: l.topValues[id].All()})
	return out
}

// pairType holds both a value of dtype and an index exactly, so that they travel in one message.
func pairType(dtype program.DType) program.DType {
	switch {
	case dtype.IsFloat():
		return program.F64
	case dtype == program.U64:
		return dtype
	default:
		return program.I64
	}
}

func (l *lowering) topValue(value *program.Value) *ir.Buffer {
	if value.Across == "" {
		return l.take(value)
	}
	merged := l.topValues[value.Args[1]]
	return l.arrange(merged, value.Name, value.Natural, merged.Dims)
}

// receivedFirst moves dispatched rows to the front, so that a chunk of them is one run of memory.
func receivedFirst(dims []*ir.Axis) []*ir.Axis {
	if i := slices.IndexFunc(dims, func(a *ir.Axis) bool { return a.Kind == ir.Received }); i > 0 {
		return leading(dims, dims[i])
	}
	return dims
}
