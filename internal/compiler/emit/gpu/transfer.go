package gpu

import (
	"fmt"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

func (e *emitter) transfer(op *ir.Transfer) string {
	e.use("rounds", "rounds of "+string(op.Kind))
	call := fields{
		"Kind": string(op.Kind), "Team": teamName(op.Team), "Type": elementTypes[op.Wire].nccl, "Wire": e.cppType(op.Wire),
		"In": e.address(op.In), "Out": e.address(op.Out), "Count": e.extents(op.Common().Axes()), "Round": "", "Outbox": "",
		"Encode": e.conversion(op.From.Convert, "encode_"+op.Step), "Decode": e.conversion(op.Into.Convert, "decode_"+op.Step),
	}
	if op.Round != nil {
		e.use("progress", "events")
		call["Round"], call["Tally"] = e.extent(op.Round), tallyName(op)
	}
	if op.From.Convert != nil {
		e.use("kernels", "packs", "staging", "converted "+string(op.Kind), "conversion")
	}
	if op.Root != nil {
		call["Root"] = e.root(&op.Collective)
	}
	if op.IsOneBox() {
		call["Words"] = product("round.size", words(op.Wire))
		if op.Kind != ir.Broadcast {
			call["Op"] = e.vendorOp(&op.Collective)
		}
		if op.Outbox != nil {
			call["Outbox"] = e.address(op.Outbox)
		}
		return e.render("op."+string(op.Kind)+"_in_rounds", call)
	}
	if op.Kind == ir.ReduceScatter {
		e.use("kernels", "packs", "convert", "fold inbox")
		call["Op"], call["Inbox"] = e.reduction(op.Reduce), e.address(op.Inbox)
	}
	e.use("boxes", "group")
	call["From"], call["Into"] = e.side(op.From, op.In, op.Outbox, op), e.side(op.Into, op.Out, op.Inbox, op)
	return e.render("op."+string(op.Kind)+"_in_rounds", call)
}

// side describes a buffer that is cut into boxes, or returns nil.
func (e *emitter) side(side ir.Side, a, staging *ir.Access, op *ir.Transfer) fields {
	if side.Blocks == nil {
		return nil
	}
	view := fields{"Boxes": e.boxes(side, a, e.extent), "Data": e.address(a), "Type": e.cppType(a.DType()), "Staging": ""}
	if a == op.In {
		view["Type"] = "const " + e.cppType(a.DType())
	}
	if side.MayStage(a) {
		e.use("kernels", "packs", "staging", "staged boxes")
		view["Staging"], view["Ends"] = e.address(staging), e.address(side.Ends)
		view["Wire"], view["Convert"] = e.cppType(op.Wire), e.conversion(side.Convert, "encode_"+op.Step)
		if side.Convert == nil {
			e.use("verbatim")
		}
	}
	return view
}

func (e *emitter) boxes(side ir.Side, a *ir.Access, extent func(*ir.Axis) string) string {
	outer, inner := side.Around(a)
	return fmt.Sprintf("{%s, %s, %s}", productOf(outer, extent), blocksName(side.Blocks), productOf(inner, extent))
}

// conversion returns the name of a functor that computes value from its one access, and defines it once.
func (e *emitter) conversion(value ir.Expr, name string) string {
	if value == nil {
		return "Verbatim"
	}
	if known, ok := e.conversions[value]; ok {
		return known
	}
	name = capitalized(e.kernelNames.Claim(name))
	e.conversions[value] = name
	e.kernels = append(e.kernels, e.render("conversion", fields{
		"Name": name, "From": e.cppType(ir.AccessesIn(value)[0].DType()), "To": e.cppType(value.DType()), "Value": e.ofElement(value),
	}))
	return name
}

func (e *emitter) ofElement(value ir.Expr) string {
	switch value := value.(type) {
	case *ir.Const:
		return e.literal(value)
	case *ir.Apply:
		args := make([]string, len(value.Args))
		for i, arg := range value.Args {
			args[i] = e.ofElement(arg)
		}
		return e.apply(value, args)
	default:
		return "x"
	}
}

// roundExtent prints how many elements a transfer's round takes of each box, or its staging holds.
func (e *emitter) roundExtent(axis *ir.Axis) string {
	op := axis.Transfer
	if axis.Kind == ir.Round {
		messages := teamName(op.Team) + ".size"
		if op.IsOneBox() {
			messages = "1"
		}
		return fmt.Sprintf("round_size<%s>(%s, %s)", e.cppType(op.Wire), e.scalar(op.MaxBytes), messages)
	}
	if op.IsOneBox() {
		return fmt.Sprintf("smaller(%s, %s)", e.extent(op.Round), productOf(op.In.Axes(), e.longestChunk))
	}
	side, a, method := op.From, op.In, "staging"
	switch {
	case axis.Kind == ir.RoundOutbox && side.Convert != nil:
		method = "room"
	case axis.Kind == ir.RoundInbox && op.Kind == ir.ReduceScatter:
		method = "inbox"
	case axis.Kind == ir.RoundInbox:
		side, a = op.Into, op.Out
	}
	round := "INT64_MAX"
	if op.Round != nil {
		round = e.extent(op.Round)
	}
	return fmt.Sprintf("Boxes%s.%s(%s)", e.boxes(side, a, e.longestChunk), method, round)
}

func (e *emitter) longestChunk(axis *ir.Axis) string {
	if axis.Kind == ir.Slice {
		return fmt.Sprintf("ceil_div(%s, %s)", e.extent(axis.Parent), chunksName(axis.Pipeline))
	}
	return e.extent(axis)
}

func (e *emitter) uploadBlocks(op *ir.UploadBlocks) string {
	return e.render("op.upload_blocks", fields{"Blocks": blocksName(op.Blocks), "Out": e.address(op.Out)})
}

func tallyName(op *ir.Transfer) string { return "tally_" + op.Round.Name }

// tallies returns the steps that report their progress.
func (e *emitter) tallies() []fields {
	var tallies []fields
	for _, op := range e.plan.Ops {
		if transfer, ok := op.(*ir.Transfer); ok && transfer.Round != nil {
			total := productOf(transfer.Out.Axes(), func(axis *ir.Axis) string {
				if axis.Kind == ir.Slice {
					axis = axis.Parent
				}
				return e.extent(axis)
			})
			tallies = append(tallies, fields{"Name": tallyName(transfer), "Step": plain(transfer.Step), "Total": total})
		}
	}
	return tallies
}
