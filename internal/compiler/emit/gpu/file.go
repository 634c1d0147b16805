package gpu

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cclgen/cclgen"
	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// launchAmongCollectives lists the features whose support code launches kernels on the communication stream.
var launchAmongCollectives = []string{"reduce_scatter", "fold inbox", "conversion", "staged boxes"}

// file prints the parts of the source that depend on the plan, for the template "source".
func (e *emitter) file(symbol string) fields {
	plan := e.plan
	view := fields{
		"Symbol": symbol, "Name": plain(plan.Program.Name), "Source": plain(plan.Program.Source),
		"Description": plan.Program.Description, "ABI": cclgen.KernelABI,
		"Finishes": streamNames[plan.Finishes], "Workspaces": len(plan.Slots),
	}
	view["Start"] = e.schedule(plan.Stages, e.features["marks"])
	setup := ir.Stage{}
	for _, op := range plan.Setup {
		setup.Instrs = append(setup.Instrs, op)
	}
	view["Setup"] = e.schedule([]ir.Stage{setup}, false)
	if e.features["marks"] && slices.ContainsFunc(launchAmongCollectives, func(feature string) bool { return e.features[feature] }) {
		e.use("preloads")
	}
	view["Tallies"], view["IDChecks"] = e.tallies(), e.idChecks()
	view["Reservations"] = e.reservations(nil)

	var arguments, splits, events, pipelines []fields
	for _, buffer := range plan.Arguments {
		arguments = append(arguments, fields{"Index": buffer.Argument, "Text": describe(buffer), "Role": e.roleOf(buffer)})
	}
	for _, split := range plan.Splits {
		splits = append(splits, fields{"Name": blocksName(split), "Team": teamName(split.Team)})
	}
	for _, event := range plan.Events {
		count := "1"
		if pipeline := event.After.Info().Pipeline; pipeline != nil {
			count = chunksName(pipeline)
		}
		events = append(events, fields{"Name": "done_" + event.Name, "Count": count})
		e.use("events")
	}
	for _, pipeline := range collect(plan.Ops, func(op ir.Op) *ir.Pipeline { return op.Info().Pipeline }) {
		pipelines = append(pipelines, fields{"Name": chunksName(pipeline), "Count": e.scalar(pipeline.Chunks)})
	}
	view["Arguments"], view["Splits"], view["Events"], view["Pipelines"] = arguments, splits, events, pipelines
	view["Norms"], view["Routes"] = e.norms(), e.routes()
	view["Reaches"], view["Mesh"] = e.reaches(), e.mesh()
	view["Sizes"], view["Derived"] = e.axisDefinitions()

	slices.SortFunc(e.params, func(a, b *ir.Param) int { return a.Index - b.Index })
	view["Params"], view["Kernels"], view["Functions"] = e.params, e.kernels, e.functions
	return view
}

func (e *emitter) roleOf(buffer *ir.Buffer) string {
	switch {
	case buffer.Twin != nil:
		return "output, which may be in place with " + buffer.Twin.Name
	case buffer.Role == ir.Output:
		return "output"
	case slices.Contains(e.plan.Consumed, buffer):
		return "input, consumed"
	default:
		return "input"
	}
}

// collect returns the distinct results of pick that are not nil.
func collect[T any](ops []ir.Op, pick func(ir.Op) *T) []*T {
	var found []*T
	for _, op := range ops {
		if item := pick(op); item != nil {
			found = appendNew(found, item)
		}
	}
	return found
}

func (e *emitter) norms() []fields {
	var norms []fields
	for _, finish := range collect(e.plan.Ops, func(op ir.Op) *ir.FinishNorm { finish, _ := op.(*ir.FinishNorm); return finish }) {
		norm := finish.Norm
		view := fields{
			"Name": "norm_" + norm.Name, "Total": e.extent(norm.Channels.Root()), "Count": e.scalar(norm.Count),
			"Held": "Range{0, " + e.extent(norm.Channels) + "}", "Team": "", "Step": e.stepOf(finish),
		}
		if norm.Channels.Kind == ir.Block {
			view["Held"] = blocksName(norm.Channels) + ".own()"
		}
		if norm.Team != nil && norm.Team.Norm != nil {
			e.use("split", "shared groups")
			view["Team"] = teamName(norm.Team)
			view["Colors"] = fmt.Sprintf("norm_%s.colors(%s)", norm.Name, blocksName(norm.Channels))
			if e.plan.Program.HasMesh() {
				e.use("mesh")
				view["Colors"] = fmt.Sprintf("on_every_line(%s, %s)", view["Colors"], e.meshStride(norm.Channels.Team))
			}
		}
		norms = append(norms, view)
	}
	return norms
}

func (e *emitter) routes() []fields {
	var routes []fields
	for _, count := range collect(e.plan.Ops, func(op ir.Op) *ir.CountRows { count, _ := op.(*ir.CountRows); return count }) {
		route := count.Route
		routes = append(routes, fields{
			"Name": routeName(route), "Team": teamName(route.Tokens.Team), "Tokens": blocksName(route.Tokens),
			"Experts": blocksName(route.Experts), "Slots": e.extent(route.Slots), "Chunks": e.scalar(route.Chunks),
		})
	}
	return routes
}

// axisDefinitions returns the extents that come straight from the sizes, then those derived from them.
func (e *emitter) axisDefinitions() (sizes, derived []fields) {
	definitions := map[*ir.Axis]string{}
	for i := 0; i < len(e.axes); i++ { // a definition may mention further axes
		definitions[e.axes[i]] = e.definition(e.axes[i])
	}
	order := slices.Concat(e.plan.Sizes, e.plan.Splits)
	place := func(axis *ir.Axis) int {
		if axis.Kind == ir.OnRoot || axis.Reach != nil {
			return -2 // segments are counted from these
		}
		return slices.Index(order, axis)
	}
	slices.SortStableFunc(e.axes, func(a, b *ir.Axis) int { return cmp.Compare(place(a), place(b)) })
	for _, axis := range e.axes {
		view := fields{"Name": "n_" + axis.Name, "Value": definitions[axis]}
		if axis.Kind == ir.Whole || axis.Kind == ir.Block {
			sizes = append(sizes, view)
		} else {
			derived = append(derived, view)
		}
	}
	return sizes, derived
}

// reservations returns the workspaces that grow with a route's traffic, or for nil the fixed ones.
func (e *emitter) reservations(route *ir.Route) []fields {
	var views []fields
	for _, slot := range e.plan.Slots {
		if slot.Route != route {
			continue
		}
		var names, sizes []string
		for _, buffer := range slot.Buffers {
			names, sizes = append(names, buffer.Name), appendNew(sizes, e.bytes(buffer))
		}
		views = append(views, fields{"Index": slot.Index, "Names": names, "Sizes": sizes})
	}
	return views
}
