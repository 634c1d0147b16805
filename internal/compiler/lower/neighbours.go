package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

func (l *lowering) shift(id program.ValueID, value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	s, axis := spaceOf(x.Dims), l.sizes[value.Axis]
	here, by := s.at[axis], l.offset(value)
	up, down := mayBePositive(by), mayBePositive(negated(by))
	length := &ir.Extent{Axis: axis}
	if value.Wrap {
		by = ir.Call(program.FnMod, by, ir.Call(program.FnMax, length, integer(1)))
	}
	reach := &ir.Reach{Block: here.Axis, Low: negated(by), High: negated(by), Wrap: value.Wrap}
	if here.Axis.Kind == ir.Block && x.Dims[0] == here.Axis && (up || down) && l.isOutputLike(id, x) {
		out := l.plan.NewBuffer(value.Name, x.DType, slices.Clone(x.Dims)...)
		l.add(&ir.Shift{Reach: reach, In: x.All(), Out: out.All(), FromBelow: up, FromAbove: down})
		return out
	}
	position := minus(here, l.fixed("by", by))

	var element ir.Expr = s.readAt(x, axis, position, true)
	switch {
	case here.Axis.Kind == ir.Block:
		element = l.withHalo(s, x, position, reach, up, down)
	case value.Wrap:
		if up {
			element = below(position, integer(0), s.readAt(x, axis, plus(position, length), true), element)
		}
		if down {
			element = below(position, length, element, s.readAt(x, axis, minus(position, length), true))
		}
	}
	return l.compute(value.Name, s.axes, element)
}

// isOutputLike reports whether a value goes to an output with the dtype and the order of axes of a buffer.
func (l *lowering) isOutputLike(id program.ValueID, like *ir.Buffer) bool {
	p := l.plan.Program
	for i, output := range p.Outputs {
		out := l.plan.Arguments[len(p.Inputs())+i]
		if output.Value == id && out.DType == like.DType && slices.Equal(out.Dims, like.Dims) {
			return p.Values[id].Type.DType == like.DType
		}
	}
	return false
}

func (l *lowering) window(value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	taps, axis := l.sizes[value.Into[0]], l.sizes[value.Axis]
	// With the few taps outside the other axes, the innermost loop stays a long run of x.
	first := slices.IndexFunc(x.Dims, func(dim *ir.Axis) bool { return dim.Root().Kind == ir.Whole })
	s := spaceOf(slices.Insert(slices.Clone(x.Dims), first, taps))
	here, before := s.at[axis], l.offset(value)
	position := plus(here, minus(s.at[taps], l.fixed("before", before)))
	if here.Axis.Kind != ir.Block {
		return l.compute(value.Name, s.axes, s.readAt(x, axis, position, true))
	}
	after := minus(plus(&ir.Extent{Axis: taps}, integer(-1)), before)
	reach := &ir.Reach{Block: here.Axis, Low: negated(before), High: after}
	return l.compute(value.Name, s.axes, l.withHalo(s, x, position, reach, mayBePositive(before), true))
}

// withHalo returns x at a global position along a split axis. Only the rows that other ranks hold are
// brought here; the rank's own are read where they are.
func (l *lowering) withHalo(s space, x *ir.Buffer, position ir.Expr, reach *ir.Reach, fromBelow, fromAbove bool) ir.Expr {
	block := reach.Block
	var element ir.Expr = s.readAt(x, block.Parent, position, true)
	if !fromBelow && !fromAbove {
		return element
	}
	reach.Name = l.reachNames.Claim(l.origin.Step)
	op := &ir.Halo{Reach: reach}
	if fromAbove {
		op.Bottom, op.Above = l.edge(x, reach, "_bottom", ir.Bottom), l.halo(x, reach, "_above", ir.Above)
		halo := op.Above.Buffer
		element = below(position, &ir.Begin{Axis: halo.Dims[0]}, element, s.readAt(halo, block.Parent, position, true))
	}
	if fromBelow {
		op.Top, op.Below = l.edge(x, reach, "_top", ir.Top), l.halo(x, reach, "_below", ir.Below)
		element = below(position, &ir.Begin{Axis: block}, s.readAt(op.Below.Buffer, block.Parent, position, true), element)
	}
	l.add(op)
	return element
}

// edge returns the rows at one end of the rank's block as one run of memory.
func (l *lowering) edge(x *ir.Buffer, reach *ir.Reach, suffix string, kind ir.AxisKind) *ir.Access {
	rows := l.plan.NewAxis(ir.Axis{Name: l.origin.Step + suffix, Kind: kind, Parent: reach.Block, Reach: reach})
	s := spaceOf(slices.Concat([]*ir.Axis{rows}, without(x.Dims, reach.Block)))
	if x.Dims[0] == reach.Block {
		return s.read(x)
	}
	return l.compute(l.origin.Step+suffix, s.axes, s.read(x)).All()
}

func (l *lowering) halo(x *ir.Buffer, reach *ir.Reach, suffix string, kind ir.AxisKind) *ir.Access {
	rows := l.plan.NewAxis(ir.Axis{Name: l.origin.Step + suffix, Kind: kind, Parent: reach.Block.Parent, Reach: reach})
	return l.plan.NewBuffer(l.origin.Step+suffix, x.DType, slices.Concat([]*ir.Axis{rows}, without(x.Dims, reach.Block))...).All()
}
