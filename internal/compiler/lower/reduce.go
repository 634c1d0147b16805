package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

// logicalAs gives the reduction of ones and zeros that a logical one is.
var logicalAs = map[program.Reduction]struct {
	kind      program.Reduction
	fn        program.Fn
	ofNothing int64
}{
	program.Any: {program.Max, program.FnMax, 0},
	program.All: {program.Min, program.FnMin, 1},
}

// truth is 1 where x is not 0, and else 0.
func truth(x ir.Expr) ir.Expr {
	if x.DType().IsNarrow() {
		x = ir.Cast(x, program.F32)
	}
	return &ir.Apply{Fn: program.FnNeq, Type: program.I32, Args: []ir.Expr{x, &ir.Const{Type: x.DType()}}}
}

func (l *lowering) localReduction(value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	s := spaceOf(x.Dims)
	over := l.named(s, value.Over)
	if extreme, logical := logicalAs[value.Reduce]; logical {
		total, kept := l.reduce(value.Name, extreme.kind, s, over, truth(x.All()))
		return l.compute(value.Name, kept, ir.Call(extreme.fn, total, &ir.Const{Type: program.I32, Int: extreme.ofNothing}))
	}
	if value.Reduce != program.Mean {
		total, kept := l.reduce(value.Name, value.Reduce, s, over, ir.Cast(x.All(), value.Natural))
		return l.compute(value.Name, kept, ir.Cast(total, value.Natural))
	}
	return l.mean(value, x, over)
}

// mean keeps the sum from overflowing where the mean would not.
func (l *lowering) mean(value *program.Value, x *ir.Buffer, over []*ir.Axis) *ir.Buffer {
	count := ir.Cast(&ir.Extent{Axis: over[0].Root()}, program.F64)
	for _, axis := range over[1:] {
		count = ir.Call(program.FnMul, count, ir.Cast(&ir.Extent{Axis: axis.Root()}, program.F64))
	}
	term := ir.Cast(x.All(), value.Natural)
	switch {
	case !x.DType.IsFloat():
		term = ir.Cast(x.All(), program.F64) // holds any realistic sum of integers exactly
	case x.DType != program.F16 && !x.DType.IsFP8(): // a power of two does not round, and is cheaper than a sum in f64
		share := ir.Call(ir.FnShare, count)
		term, count = ir.Call(program.FnMul, term, ir.Cast(share, value.Natural)), ir.Call(program.FnMul, count, share)
	}
	sum, kept := l.reduce(value.Name, program.Sum, spaceOf(x.Dims), over, term)
	return l.compute(value.Name, kept, ir.Cast(ir.Call(program.FnQuo, sum, count), value.Natural))
}

// reduce works in two stages. The first reduces segments of over, which keeps the device busy when
// few results are wanted and keeps chains of additions short. The second, returned as an expression
// over the kept axes, folds the segments.
func (l *lowering) reduce(name string, kind program.Reduction, s space, over []*ir.Axis, term ir.Expr) (ir.Expr, []*ir.Axis) {
	over = among(s.axes, over)
	kept := without(s.axes, over...)
	segments := ir.Axis{Name: name + "_segments", Kind: ir.ColumnSegments, Kept: kept, Reduced: over}
	if len(over) > 0 && over[len(over)-1] == s.axes[len(s.axes)-1] {
		segments.Kind = ir.RowSegments
	}
	segment := l.plan.NewAxis(segments)
	parts := l.plan.NewBuffer(name+"_parts", term.DType(), slices.Concat([]*ir.Axis{segment}, kept)...)
	if segment.Kind == ir.RowSegments {
		l.add(&ir.Reduce{Out: parts.All(), Kind: kind, Over: over, Segment: segment, Value: term})
	} else {
		l.add(&ir.Map{Out: parts.All(), Value: &ir.Fold{Kind: kind, Over: over, Segment: segment, Term: term}})
	}

	var part ir.Expr = parts.All()
	if kind == program.Sum && part.DType().IsFloat() {
		part = ir.Cast(part, program.F64)
	}
	return &ir.Fold{Kind: kind, Over: []*ir.Axis{segment}, Term: part}, kept
}
