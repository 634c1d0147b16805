package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

// route adds the tables that later steps on the same rows read. The ops that fill them say what they hold.
type route struct {
	*ir.Route
	expert, expertRows *ir.Axis
	places             *ir.PlaceRows
	labels             *ir.LabelRows
	expertOf, slotOf   *ir.Buffer // of each received row
}

func (l *lowering) dispatch(id program.ValueID, value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	ids, _ := l.operand(value, 1)
	r := l.newRoute(value)
	l.routes[id] = r
	l.planRows(r, l.arrange(ids, ids.Name, ids.DType, []*ir.Axis{r.Tokens, r.Slots}))

	source, slots := r.places.Source.Buffer, &ir.Extent{Axis: r.Slots}
	slot := ir.Call(ir.FnRemainder, source.All(), slots)
	r.slotOf = l.sendRows(r, l.compute(value.Name+"_slot_sent", source.Dims, slot), value.Name+"_slot_of")

	// Rounding before the wire gives the same rows, and fewer bytes if it narrows.
	dtype := x.DType
	if value.Type.DType.Bytes() < dtype.Bytes() {
		dtype = value.Type.DType
	}
	payload := l.space(value.Type.Axes, value.Type.Layout).axes[1:]
	pack := func(rows *ir.Axis, token ir.Expr) *ir.Buffer {
		s := spaceOf(slices.Concat([]*ir.Axis{rows}, payload))
		s.at[r.Tokens.Root()] = ir.Coord{Axis: r.Tokens, Via: token}
		s.at[r.Slots] = ir.Coord{Axis: r.Slots, Via: slot}
		return l.compute(value.Name+"_sent", s.axes, ir.Cast(s.read(x), dtype))
	}
	// Rows share a parcel unless they differ by slot, or are no larger than the index that would find it.
	if slices.Contains(x.Dims, r.Slots) || len(payload) == 0 {
		return l.sendRows(r, pack(r.Sent, ir.Call(ir.FnQuotient, source.All(), slots)), value.Name)
	}
	parcels := pack(r.Parcels, r.places.TokenOf.Buffer.All())
	delivered := l.exchange(r, parcels, r.Delivered, value.Name+"_delivered")
	parcelOf := l.sendRows(r, r.places.ParcelOf.Buffer, value.Name+"_parcel_of")
	return l.reorder(value.Name, delivered, parcelOf)
}

func (l *lowering) newRoute(value *program.Value) *route {
	rows := value.Type.Layout.Rows
	r := &route{Route: &ir.Route{
		Step:    value.Name,
		Tokens:  l.blocks[program.Split{Axis: rows.Token, Dim: rows.Dim}],
		Slots:   l.sizes[rows.Slot],
		Experts: l.blocks[program.Split{Axis: rows.Among, Dim: rows.Dim}],
		Ranks:   l.plan.Ranks,
		Chunks:  l.scalar(value.Chunks),
	}}
	if l.plan.Program.HasMesh() {
		r.Ranks = l.sizes[rows.Dim]
	}
	r.Received = l.routeAxis(r, "", ir.Received, nil)
	r.Name = r.Received.Name
	r.Sent = l.routeAxis(r, "_sent", ir.Sent, nil)
	r.Foreign = l.routeAxis(r, "_foreign", ir.Foreign, nil)
	r.Parcels = l.routeAxis(r, "_parcels", ir.Parcels, nil)
	r.Delivered = l.routeAxis(r, "_delivered", ir.Delivered, nil)
	r.expert = l.routeAxis(r, "_expert", ir.Expert, r.Experts)
	r.expertRows = l.routeAxis(r, "_of_expert", ir.ExpertRows, r.Received)
	return r
}

func (l *lowering) routeAxis(r *route, suffix string, kind ir.AxisKind, parent *ir.Axis) *ir.Axis {
	return l.plan.NewAxis(ir.Axis{Name: l.origin.Step + suffix, Kind: kind, Parent: parent, Route: r.Route})
}

// planRows exchanges the counts and fills the route's tables.
func (l *lowering) planRows(r *route, ids *ir.Buffer) {
	table := func(suffix string, dims ...*ir.Axis) *ir.Access {
		return l.plan.NewBuffer(l.origin.Step+suffix, program.I64, dims...).All()
	}
	count := &ir.CountRows{
		Route: r.Route, IDs: ids.All(), Counts: table("_counts", l.routeAxis(r, "_counters", ir.Counters, nil)),
		Owners: table("_owners", r.Experts.Root()),
		Place:  table("_place", r.Tokens, r.Slots), Parcel: table("_parcel", r.Tokens, r.Slots),
	}
	l.add(count)

	allCounts := l.stack(l.origin.Step+"_all_counts", r.Tokens.Team, count.Counts.Buffer, nil)
	starts := table("_starts", l.routeAxis(r, "_starts", ir.Starts, nil))
	l.add(&ir.ReadCounts{Route: r.Route, Counts: allCounts.All(), Starts: starts})

	r.places = &ir.PlaceRows{
		Route: r.Route, IDs: count.IDs, Owners: count.Owners, Parcel: count.Parcel, Starts: starts,
		Place: count.Place, Own: table("_own", r.Tokens, r.Slots),
		Source: table("_source", r.Sent), ParcelOf: table("_parcel_sent", r.Sent), TokenOf: table("_token_of", r.Parcels),
	}
	l.add(r.places)
	r.labels = &ir.LabelRows{
		Route: r.Route, Starts: starts,
		ExpertOf: table("_expert_of", r.Received), Arrival: table("_arrival", r.Received), RowOf: table("_row_of", r.Foreign),
	}
	l.add(r.labels)
	r.expertOf = r.labels.ExpertOf.Buffer
}

// sendRows sends rows to their experts, and sorts them by expert there.
func (l *lowering) sendRows(r *route, rows *ir.Buffer, name string) *ir.Buffer {
	return l.reorder(name, l.exchange(r, rows, r.Received, name+"_arrived"), r.labels.Arrival.Buffer)
}

// reorder returns the row of rows that each entry of a table names. It is a copy only where it cannot fuse.
func (l *lowering) reorder(name string, rows, table *ir.Buffer) *ir.Buffer {
	read := rows.All()
	read.At[0].Via = table.All()
	return l.compute(name, slices.Concat(table.Dims, rows.Dims[1:]), read)
}

func (l *lowering) exchange(r *route, rows *ir.Buffer, arrival *ir.Axis, name string) *ir.Buffer {
	out := l.plan.NewBuffer(name, rows.DType, slices.Concat([]*ir.Axis{arrival}, rows.Dims[1:])...)
	l.add(&ir.Exchange{Route: r.Route, In: rows.All(), Out: out.All()})
	return out
}

// combine sends foreign rows home. Rows that never left their token's rank are read where they are.
func (l *lowering) combine(value *program.Value) *ir.Buffer {
	rows, rowsType := l.operand(value, 0)
	r := l.routes[rowsType.Layout.Rows.Dispatch]
	dims := l.space(value.Type.Axes, value.Type.Layout).axes
	payload := without(dims, r.Tokens)

	leaving := spaceOf(slices.Concat([]*ir.Axis{r.Foreign}, payload))
	leaving.at[r.Received] = ir.Coord{Axis: r.Received, Via: r.labels.RowOf.Buffer.All()}
	returned := l.exchange(r, l.compute(value.Name+"_sent", leaving.axes, leaving.read(rows)), r.Sent, value.Name+"_returned")

	sum := func(from *ir.Buffer, along *ir.Axis, places *ir.Buffer) ir.Expr {
		s := spaceOf(slices.Concat(dims, []*ir.Axis{r.Slots}))
		s.at[along] = ir.Coord{Axis: along, Via: places.All()}
		term := ir.Cast(s.read(from), value.Natural)
		if len(value.Args) > 1 {
			weights, _ := l.operand(value, 1)
			term = ir.Call(program.FnMul, ir.Cast(s.read(weights), value.Natural), term)
		}
		absent := &ir.Apply{Fn: program.FnLess, Type: program.I32, Args: []ir.Expr{places.All(), &ir.Const{Type: program.I64}}}
		return &ir.Fold{Kind: program.Sum, Over: []*ir.Axis{r.Slots}, Skip: absent, Term: term}
	}
	own, others := sum(rows, r.Received, r.places.Own.Buffer), sum(returned, r.Sent, r.places.Place.Buffer)
	return l.compute(value.Name, dims, ir.Call(program.FnAdd, own, others))
}
