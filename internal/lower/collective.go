package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/ir"
	"github.com/cclgen/cclgen/runtime/program"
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

	wire := x.DType
	if wire.IsNarrow() && !value.Native {
		wire = program.F32
	}
	in := l.arrange(x, x.Name, wire, inDims)
	if extreme, logical := logicalAs[value.Reduce]; logical {
		in, op.Reduce = l.compute(x.Name+"_truth", inDims, ir.Cast(truth(in.All()), program.U8)), extreme.kind
	}
	keyFn, keyed := keyFns[value.Reduce]
	if keyed = keyed && wire.IsFloat() && !value.Native; keyed {
		in = l.compute(x.Name+"_keys", inDims, &ir.Apply{Fn: keyFn, Type: keyTypes[wire], Args: []ir.Expr{in.All()}})
	}

	out := l.plan.NewBuffer(value.Name, in.DType, slices.Clone(outDims)...)
	op.In, op.Out = in.All(), out.All()
	if op.Kind == ir.ReduceScatter {
		rows := l.plan.NewAxis(ir.Axis{Name: value.Name + "_inbox", Kind: ir.Inbox, Block: outDims[0]})
		op.Inbox = l.plan.NewBuffer(value.Name+"_inbox", in.DType, slices.Concat([]*ir.Axis{rows}, outDims[1:])...).All()
	}
	l.addCollective(op, x)

	if keyed {
		out = l.compute(value.Name+"_value", outDims, &ir.Apply{Fn: ir.FnFromKey, Type: wire, Args: []ir.Expr{out.All()}})
	}
	return l.arrange(out, value.Name, value.Natural, outDims)
}

var (
	keyFns   = map[program.Reduction]program.Fn{program.Max: ir.FnMaxKey, program.Min: ir.FnMinKey}
	keyTypes = map[program.DType]program.DType{program.F32: program.I32, program.F64: program.I64}
)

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
	if value.MaxBytes != nil && !inRounds(value) {
		l.plan.Notes = append(l.plan.Notes, ir.Note{Step: value.Name, Text: "max_bytes has no effect on a collective with a root"})
	}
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
	case in.DType == program.U8 && slices.Equal(in.Dims, operand.Dims):
		l.plan.Notef(op, "in_place is staged: a logical reduction runs on bytes of 1 or 0")
	case in.DType == operand.DType:
		first := max(slices.IndexFunc(in.Dims, func(dim *ir.Axis) bool { return dim.Kind != ir.OnRoot }), 0)
		l.plan.Notef(op, "in_place is staged: %s must be the first axis of %s", in.Dims[first].Root().Size, operand.Name)
	case operand.DType.IsFP8():
		l.plan.Notef(op, "in_place is staged: %s is for storage only, and is reduced in a wider dtype", operand.DType)
	case in.DType.IsFloat():
		l.plan.Notef(op, "in_place is staged: %s is reduced in f32, unless the step says accumulate: native", operand.DType)
	default:
		l.plan.Notef(op, "in_place is staged: the vendors' %s drops NaN, so it runs on integer keys, "+
			"unless the step says accumulate: native", op.Reduce)
	}
}
