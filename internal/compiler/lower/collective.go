package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

func (l *lowering) reducingCollective(value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	op := l.collective(ir.AllReduce, value)
	inDims, outDims := x.Dims, x.Dims
	switch value.Op {
	case program.OpReduceScatter:
		block := l.blocks[program.Split{Axis: value.Axis, Dim: value.Across}]
		inDims = leading(x.Dims, block.Parent)
		outDims = slices.Concat([]*ir.Axis{block}, inDims[1:])
		op.Kind = ir.ReduceScatter
	case program.OpReduceToRoot:
		op.Kind, op.Root = ir.ReduceToRoot, l.rootAcross(value.Type.Layout, value)
		outDims = leading(x.Dims, op.Root)
	}

	form := wireFormOf(value)
	in := l.arrange(x, x.Name, form.wide, inDims)
	if op.Reduce = form.reduce; form.encode != nil {
		in = l.compute(x.Name+form.suffix, inDims, form.encode(in.All()))
	}

	out := l.plan.NewBuffer(value.Name, in.DType, slices.Clone(outDims)...)
	op.In, op.Out = in.All(), out.All()
	if op.Kind == ir.ReduceScatter {
		rows := l.plan.NewAxis(ir.Axis{Name: value.Name + "_inbox", Kind: ir.Inbox, Block: outDims[0]})
		op.Inbox = l.plan.NewBuffer(value.Name+"_inbox", in.DType, slices.Concat([]*ir.Axis{rows}, outDims[1:])...).All()
	}
	l.addCollective(op, x)

	if form.decode != nil {
		out = l.compute(value.Name+"_value", outDims, form.decode(out.All()))
	}
	return l.arrange(out, value.Name, value.Natural, outDims)
}

func (l *lowering) allGather(value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	block := l.blocks[program.Split{Axis: value.Axis, Dim: value.Across}]
	in := l.arrange(x, x.Name, x.DType, leading(x.Dims, block))
	out := l.plan.NewBuffer(value.Name, x.DType, slices.Concat([]*ir.Axis{block.Parent}, in.Dims[1:])...)
	op := l.collective(ir.AllGather, value)
	op.In, op.Out = in.All(), out.All()
	l.addCollective(op, x)
	return out
}

func (l *lowering) collective(kind ir.CollectiveKind, value *program.Value) *ir.Collective {
	return &ir.Collective{
		Kind: kind, Team: l.teams[value.Across], Reduce: value.Reduce, InPlace: value.InPlace, Chunks: l.scalar(value.Chunks),
	}
}

// addCollective adds op, and says so if it cannot work in the operand as the recipe asks.
func (l *lowering) addCollective(op *ir.Collective, operand *ir.Buffer) {
	l.add(op)
	in := op.In.Buffer
	switch {
	case !op.InPlace || in == operand:
	case in.DType == program.U8 && (operand.DType != program.U8 || slices.Equal(in.Dims, operand.Dims)):
		l.plan.Notef(op, "in_place is staged: a logical reduction runs on bytes of 1 or 0")
	case in.DType == operand.DType:
		first := max(slices.IndexFunc(in.Dims, func(dim *ir.Axis) bool { return dim.Kind != ir.OnRoot }), 0)
		l.plan.Notef(op, "in_place is staged: %s must be the first axis of %s", in.Dims[first].Root().Size, operand.Name)
	case !operand.DType.IsFloat():
		l.plan.Notef(op, "in_place is staged: the sum of an average of %s is wider, unless the step says accumulate: native", operand.DType)
	case operand.DType.IsFP8():
		l.plan.Notef(op, "in_place is staged: %s is for storage only, and is reduced in a wider dtype", operand.DType)
	case in.DType.IsFloat():
		l.plan.Notef(op, "in_place is staged: %s is reduced in f32, unless the step says accumulate: native", operand.DType)
	default:
		l.plan.Notef(op, "in_place is staged: the vendors' %s drops NaN, so it runs on integer keys, "+
			"unless the step says accumulate: native", op.Reduce)
	}
}
