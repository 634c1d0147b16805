package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

// transfer lowers an all-to-all, or a collective with max_bytes. The result keeps the operand's order of
// axes, and neither is copied whole.
func (l *lowering) transfer(value *program.Value) *ir.Buffer {
	x, t := l.operand(value, 0)
	op := &ir.Transfer{Collective: *l.collective(ir.CollectiveKind(value.Op), value), Wire: x.DType, MaxBytes: l.scalar(value.MaxBytes)}
	blocksOf := func(axis string) *ir.Axis { return l.blocks[program.Split{Axis: axis, Dim: value.Across}] }
	switch op.Kind {
	case ir.AllToAll:
		op.From.Blocks, op.Into.Blocks = blocksOf(value.Axis), blocksOf(value.From[0])
	case ir.ReduceScatter, ir.Scatter:
		op.From.Blocks = blocksOf(value.Axis)
	case ir.AllGather, ir.Gather:
		op.Into.Blocks = blocksOf(value.Axis)
	}
	dims := slices.Clone(x.Dims)
	switch op.Kind {
	case ir.Broadcast, ir.Scatter:
		op.Root = l.rootAcross(t.Layout, value)
		if dims = without(dims, op.Root); x.Dims[0] != op.Root { // it is at most 1 long, so no element moves
			x = l.reinterpret(x, x.Name, leading(x.Dims, op.Root))
		}
	case ir.ReduceToRoot, ir.Gather:
		op.Root = l.rootAcross(value.Type.Layout, value)
		dims = leading(dims, op.Root)
	}
	if blocks := op.From.Blocks; blocks != nil {
		dims[slices.Index(dims, blocks.Parent)] = blocks
	}
	if blocks := op.Into.Blocks; blocks != nil {
		dims[slices.Index(dims, blocks)] = blocks.Parent
	}
	out := l.plan.NewBuffer(value.Name, value.Natural, dims...)
	op.In, op.Out = x.All(), out.All()

	if value.Reduce != "" {
		convertForWire(op, value)
	}
	if op.MaxBytes != nil {
		op.Round = l.plan.NewAxis(ir.Axis{Name: value.Name + "_round", Kind: ir.Round, Transfer: op})
	}
	l.stage(op)
	l.add(op)
	switch {
	case !op.InPlace || op.CanShare():
	case op.Kind == ir.AllToAll:
		l.plan.Notef(op, "in_place is not used: an all-to-all would overwrite what it has yet to send")
	case op.From.Convert != nil:
		l.plan.Notef(op, "in_place is staged: each piece of %s is converted to %s for the wire", x.Name, op.Wire)
	default:
		l.plan.Notef(op, "in_place is staged: %s must be the first axis of %s", value.Axis, x.Name)
	}
	return out
}

// stage gives op the staging buffers and the tables that some size may need.
func (l *lowering) stage(op *ir.Transfer) {
	staging := func(suffix string, kind ir.AxisKind) *ir.Access {
		name := l.origin.Step + suffix
		return l.plan.NewBuffer(name, op.Wire, l.plan.NewAxis(ir.Axis{Name: name, Kind: kind, Transfer: op})).All()
	}
	if op.From.MayStage(op.In) {
		op.Outbox, op.From.Ends = staging("_outbox", ir.RoundOutbox), l.blockEnds(op.From.Blocks)
	}
	// A reduction's result is converted from its place in the outbox.
	if op.Kind == ir.ReduceScatter || op.Into.Blocks != nil && op.Into.MayStage(op.Out) {
		op.Inbox, op.Into.Ends = staging("_inbox", ir.RoundInbox), l.blockEnds(op.Into.Blocks)
	}
}

// blockEnds returns the device's copy of a split's table, or nil for no split.
func (l *lowering) blockEnds(blocks *ir.Axis) *ir.Access {
	if blocks == nil {
		return nil
	}
	for _, op := range l.plan.Setup {
		if upload, ok := op.(*ir.UploadBlocks); ok && upload.Blocks == blocks {
			return upload.Out.Buffer.All()
		}
	}
	name := blocks.Parent.Name + "_ends"
	table := l.plan.NewBuffer(name, program.I64, l.plan.NewAxis(ir.Axis{Name: name, Kind: ir.Members, Team: blocks.Team}))
	table.Role = ir.Table
	l.plan.Setup = append(l.plan.Setup, &ir.UploadBlocks{Origin: l.origin, Blocks: blocks, Out: table.All()})
	return table.All()
}
