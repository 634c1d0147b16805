package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/ir"
	"github.com/cclgen/cclgen/runtime/program"
)

// route adds the tables that later steps on the same rows read.
type route struct {
	*ir.Route
	expert, expertRows *ir.Axis
	place              *ir.Buffer // the sent row of each token and slot, or -1
	expertOf, slotOf   *ir.Buffer // of each received row
}

func (l *lowering) dispatch(id program.ValueID, value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	ids, _ := l.operand(value, 1)
	r := l.newRoute(value)
	l.routes[id] = r
	source := l.planRows(r, l.arrange(ids, ids.Name, ids.DType, []*ir.Axis{r.Tokens, r.Slots}))

	slots := &ir.Extent{Axis: r.Slots}
	slot := ir.Call(ir.FnRemainder, source.All(), slots)
	r.slotOf = l.exchange(r, l.compute(value.Name+"_slot_sent", source.Dims, slot), value.Name+"_slot_of")

	payload := l.space(value.Type.Axes, value.Type.Layout).axes[1:]
	s := spaceOf(slices.Concat([]*ir.Axis{r.Sent}, payload))
	s.at[r.Tokens.Root()] = ir.Coord{Axis: r.Tokens, Via: ir.Call(ir.FnQuotient, source.All(), slots)}
	s.at[r.Slots] = ir.Coord{Axis: r.Slots, Via: slot}
	// Rounding before the wire gives the same rows, and fewer bytes if it narrows.
	dtype := x.DType
	if value.Type.DType.Bytes() < dtype.Bytes() {
		dtype = value.Type.DType
	}
	return l.exchange(r, l.compute(value.Name+"_sent", s.axes, ir.Cast(s.read(x), dtype)), value.Name)
}

func (l *lowering) newRoute(value *program.Value) *route {
	rows := value.Type.Layout.Rows
	r := &route{Route: &ir.Route{
		Tokens:  l.blocks[program.Split{Axis: rows.Token, Dim: rows.Dim}],
		Slots:   l.sizes[rows.Slot],
		Experts: l.blocks[program.Split{Axis: rows.Among, Dim: rows.Dim}],
		Chunks:  l.scalar(value.Chunks),
	}}
	r.Received = l.routeAxis(r, "", ir.Received, nil)
	r.Name = r.Received.Name
	r.Sent = l.routeAxis(r, "_sent", ir.Sent, nil)
	r.expert = l.routeAxis(r, "_expert", ir.Expert, r.Experts)
	r.expertRows = l.routeAxis(r, "_of_expert", ir.ExpertRows, r.Received)
	return r
}

func (l *lowering) routeAxis(r *route, suffix string, kind ir.AxisKind, parent *ir.Axis) *ir.Axis {
	return l.plan.NewAxis(ir.Axis{Name: l.origin.Step + suffix, Kind: kind, Parent: parent, Route: r.Route})
}

// planRows exchanges the counts and fills the route's tables. It returns the table that holds
// token * slots + slot for each sent row.
func (l *lowering) planRows(r *route, ids *ir.Buffer) *ir.Buffer {
	table := func(suffix string, dims ...*ir.Axis) *ir.Buffer {
		return l.plan.NewBuffer(l.origin.Step+suffix, program.I64, dims...)
	}
	counts := table("_counts", l.routeAxis(r, "_counters", ir.Counters, nil))
	r.place = table("_place", r.Tokens, r.Slots)
	l.add(&ir.CountRows{Route: r.Route, IDs: ids.All(), Counts: counts.All(), Place: r.place.All()})

	allCounts := l.stack(l.origin.Step+"_all_counts", r.Tokens.Team, counts, nil)
	starts := table("_starts", l.routeAxis(r, "_starts", ir.Starts, nil))
	l.add(&ir.ReadCounts{Route: r.Route, Counts: allCounts.All(), Starts: starts.All()})

	source := table("_source", r.Sent)
	l.add(&ir.PlaceRows{Route: r.Route, IDs: ids.All(), Starts: starts.All(), Place: r.place.All(), Source: source.All()})
	r.expertOf = table("_expert_of", r.Received)
	l.add(&ir.LabelRows{Route: r.Route, Starts: starts.All(), Out: r.expertOf.All()})
	return source
}

// exchange sends rows the way that they have not come.
func (l *lowering) exchange(r *route, rows *ir.Buffer, name string) *ir.Buffer {
	home := rows.Dims[0] == r.Received
	arrival := r.Received
	if home {
		arrival = r.Sent
	}
	out := l.plan.NewBuffer(name, rows.DType, slices.Concat([]*ir.Axis{arrival}, rows.Dims[1:])...)
	l.add(&ir.Exchange{Route: r.Route, Home: home, In: rows.All(), Out: out.All()})
	return out
}

func (l *lowering) combine(value *program.Value) *ir.Buffer {
	rows, rowsType := l.operand(value, 0)
	r := l.routes[rowsType.Layout.Rows.Dispatch]
	dims := l.space(value.Type.Axes, value.Type.Layout).axes
	payload := without(dims, r.Tokens)
	rows = l.arrange(rows, rows.Name, rows.DType, slices.Concat([]*ir.Axis{r.Received}, payload))
	returned := l.exchange(r, rows, value.Name+"_returned")

	s := spaceOf(slices.Concat(dims, []*ir.Axis{r.Slots}))
	s.at[r.Sent] = ir.Coord{Axis: r.Sent, Via: r.place.All()}
	term := ir.Cast(s.read(returned), value.Natural)
	if len(value.Args) > 1 {
		weights, _ := l.operand(value, 1)
		term = ir.Call(program.FnMul, ir.Cast(s.read(weights), value.Natural), term)
	}
	dropped := &ir.Apply{Fn: program.FnLess, Type: program.I32, Args: []ir.Expr{r.place.All(), &ir.Const{Type: program.I64}}}
	return l.compute(value.Name, dims, &ir.Fold{Kind: program.Sum, Over: []*ir.Axis{r.Slots}, Skip: dropped, Term: term})
}
