package ir

import (
	"cmp"

	"github.com/cclgen/cclgen/internal/program"
)

// work sums up the plan for package cost, which a harness can use without the compiler.
func (p *Plan) work() *program.Work {
	work := &program.Work{}
	for _, op := range p.Ops {
		work.Sends = append(work.Sends, Sends(op)...)
		if gemm, ok := op.(*Gemm); ok {
			work.Products = append(work.Products, count(gemm.Batch, gemm.M, gemm.N, gemm.K))
		}
	}
	return work
}

// Sends describes what op sends to other ranks, over all its chunks.
func Sends(op Op) []program.Send {
	switch op := op.(type) {
	case *Transfer:
		operand := op.In
		if op.Kind == Broadcast {
			operand = op.Out
		}
		send := teamSend(&op.Collective, operand.Axes(), op.Wire)
		if send.Pattern == program.SendDealt {
			outer, inner := op.From.Around(op.In)
			send.Kept = count(outer, []*Axis{op.From.Blocks}, inner)
		}
		return []program.Send{send}
	case *Collective:
		operand := op.In.Buffer
		if op.Kind == Broadcast { // which every rank of the chain has
			operand = op.Out.Buffer
		}
		send := teamSend(op, operand.Dims, operand.DType)
		if send.Pattern == program.SendDealt {
			send.Kept = count(op.Out.Buffer.Dims)
		}
		return []program.Send{send}
	case *Halo:
		return op.Reach.sends(cmp.Or(op.Below, op.Above), op.Below != nil, op.Above != nil)
	case *Shift:
		return op.Reach.sends(op.Out, op.FromBelow, op.FromAbove)
	case *Exchange:
		send := rowSend(cargoPatterns[op.Cargo()], op.Route.Tokens.Team, op.In)
		send.Dispatch = op.Route.Data()
		return []program.Send{send}
	}
	return nil
}

func (r *Reach) sends(rows *Access, fromBelow, fromAbove bool) (sends []program.Send) {
	add := func(pattern program.Pattern) {
		send := rowSend(pattern, r.Block.Team, rows)
		send.Reach = r.Data()
		sends = append(sends, send)
	}
	if fromBelow {
		add(program.SendToLater)
	}
	if fromAbove {
		add(program.SendToEarlier)
	}
	return sends
}

var patterns = map[CollectiveKind]program.Pattern{
	AllReduce: program.SendRing, AllGather: program.SendToAll, Stack: program.SendToAll,
	Broadcast: program.SendFromRoot, Gather: program.SendToRoot, ReduceToRoot: program.SendToRoot,
}

var cargoPatterns = map[AxisKind]program.Pattern{
	Sent: program.SendToExperts, Parcels: program.SendParcels, Foreign: program.SendHome,
}

func teamSend(op *Collective, axes []*Axis, wire program.DType) program.Send {
	send := program.Send{
		Pattern: cmp.Or(patterns[op.Kind], program.SendDealt), Dim: op.Team.Name,
		ElementBytes: ElementBytes(wire), Elements: count(axes),
	}
	if norm := op.Team.Norm; norm != nil {
		send.Dim, send.Norm = norm.Channels.Team.Name, norm.Data()
	}
	if op.Root != nil {
		send.Root = SizeExpr(op.Root.At)
	}
	return send
}

func rowSend(pattern program.Pattern, team *Team, rows *Access) program.Send {
	return program.Send{
		Pattern: pattern, Dim: team.Name, ElementBytes: ElementBytes(rows.DType()), Elements: count(rows.Buffer.Dims[1:]),
	}
}

func count(groups ...[]*Axis) (factors program.Count) {
	for _, axes := range groups {
		for _, axis := range axes {
			factors = append(factors, factorsOf(axis)...)
		}
	}
	return factors
}

// factorsOf gives a chunked axis its length over all chunks. The axes of scratch memory have none, since
// they are never sent or multiplied.
func factorsOf(axis *Axis) program.Count {
	size := func(e Expr) program.Count { return program.Count{{Size: SizeExpr(e)}} }
	switch axis.Kind {
	case Whole:
		return size(&Extent{Axis: axis})
	case Block:
		split := axis.Split()
		return program.Count{{Block: &split}}
	case OnRoot:
		return program.Count{{OnRoot: &program.Place{Dim: axis.Team.Name, At: SizeExpr(axis.At)}}}
	case Pair:
		return size(&Const{Int: 2})
	case Edges:
		return program.Count{{Edges: axis.Norm.Data()}}
	case Counters:
		perChunk := &Apply{Fn: FnPlus, Args: []Expr{&Extent{Axis: axis.Route.Experts.Root()}, &Extent{Axis: axis.Route.Ranks}}}
		buckets := &Apply{Fn: program.FnMul, Args: []Expr{axis.Route.Chunks, perChunk}}
		return size(&Apply{Fn: FnPlus, Args: []Expr{buckets, &Const{Int: 2}}})
	case Sent:
		return count([]*Axis{axis.Route.Tokens, axis.Route.Slots})
	case Received:
		return program.Count{{Received: axis.Route.Data()}}
	case Slice, Piece, ExpertRows:
		return factorsOf(axis.Parent)
	}
	return nil
}

var sizeFns = map[program.Fn]program.Fn{FnPlus: program.FnAdd, FnMinus: program.FnSub}

// SizeExpr returns an expression over whole sizes in the program's form. nil, for a count left out, is 1.
func SizeExpr(e Expr) *program.Expr {
	switch e := e.(type) {
	case *Const:
		return &program.Expr{Fn: program.FnConst, DType: program.I64, Int: e.Int}
	case *Extent:
		return &program.Expr{Fn: program.FnSize, DType: program.I64, Name: e.Axis.Size}
	case *Fixed:
		return SizeExpr(e.Value)
	case *Apply:
		call := &program.Expr{Fn: cmp.Or(sizeFns[e.Fn], e.Fn), DType: program.I64}
		for _, arg := range e.Args {
			call.Args = append(call.Args, SizeExpr(arg))
		}
		return call
	}
	return SizeExpr(&Const{Int: 1})
}

// Split names a block's axis and mesh dimension. A whole axis has no dimension.
func (a *Axis) Split() program.Split {
	if a.Kind == Whole {
		return program.Split{Axis: a.Size}
	}
	return program.Split{Axis: a.Parent.Size, Dim: a.Team.Name}
}

// Data returns the norm as package cost takes it.
func (n *Norm) Data() *program.Norm {
	return &program.Norm{Channels: n.Channels.Split(), Groups: SizeExpr(n.Count), OwnTeam: n.Team != nil && n.Team.Norm != nil}
}

// Data returns the reach as package cost takes it.
func (r *Reach) Data() *program.Reach {
	return &program.Reach{Block: r.Block.Split(), Low: SizeExpr(r.Low), High: SizeExpr(r.High), Wrap: r.Wrap}
}

// Data returns the route as package cost takes it.
func (r *Route) Data() *program.Route {
	return &program.Route{Step: r.Step, Tokens: r.Tokens.Split(), Experts: r.Experts.Split(), Slots: r.Slots.Size}
}
