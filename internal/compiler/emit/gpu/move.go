package gpu

import (
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

func reachName(reach *ir.Reach) string { return "reach_" + reach.Name }

var reachRanges = map[ir.AxisKind]string{
	ir.Below: "halo(Reach::kBelow)", ir.Above: "halo(Reach::kAbove)", ir.Top: "edge(Reach::kBelow)", ir.Bottom: "edge(Reach::kAbove)",
}

// reachRange prints the range of a halo in its whole axis, or of an edge in its block.
func reachRange(axis *ir.Axis) string { return reachName(axis.Reach) + "." + reachRanges[axis.Kind] }

func (e *emitter) halo(op *ir.Halo) string {
	e.use("halo", "group")
	some := ir.Writes(op)[0]
	call := fields{
		"Reach": reachName(op.Reach), "Team": teamName(op.Reach.Block.Team),
		"Row": e.extents(some.Axes()[1:]), "Type": elementTypes[some.DType()].nccl,
	}
	var sides []fields
	if op.Below != nil {
		sides = append(sides, fields{"Side": "kBelow", "Edge": e.address(op.Top), "Halo": e.address(op.Below)})
	}
	if op.Above != nil {
		sides = append(sides, fields{"Side": "kAbove", "Edge": e.address(op.Bottom), "Halo": e.address(op.Above)})
	}
	call["Sides"] = sides
	return e.render("op.halo", call)
}

func (e *emitter) shift(op *ir.Shift) string {
	e.use("shift", "group")
	e.cppType(op.In.DType())
	block := op.Reach.Block
	return e.render("op.shift", fields{
		"In": e.address(op.In), "Out": e.address(op.Out), "Blocks": blocksName(block), "Team": teamName(block.Team),
		"Offset": e.scalar(op.Reach.Low), "Wrap": op.Reach.Wrap,
		"Row": e.extents(op.In.Axes()[1:]), "Type": elementTypes[op.In.DType()].nccl,
	})
}

func (e *emitter) reaches() []fields {
	var views []fields
	for _, op := range collect(e.plan.Ops, func(op ir.Op) *ir.Halo { halo, _ := op.(*ir.Halo); return halo }) {
		reach := op.Reach
		views = append(views, fields{
			"Name": reachName(reach), "Blocks": blocksName(reach.Block),
			"Low": e.scalar(reach.Low), "High": e.scalar(reach.High), "Wrap": reach.Wrap,
		})
	}
	return views
}

func (e *emitter) reinterpret(op *ir.Reinterpret) string {
	if op.IsFree() {
		return ""
	}
	return e.render("op.copy", fields{
		"In": e.address(op.In), "Out": e.address(op.Out), "Count": e.extents(op.In.Axes()), "T": e.cppType(op.In.DType()),
	})
}

// rooted prints a collective to or from a root.
func (e *emitter) rooted(op *ir.Collective) string {
	e.cppType(op.In.DType())
	call := fields{
		"In": e.address(op.In), "Out": e.address(op.Out), "Type": elementTypes[op.In.DType()].nccl,
		"Team": teamName(op.Team), "Root": e.root(op),
	}
	switch axes := op.Common().Axes(); op.Kind {
	case ir.Scatter, ir.Gather:
		e.use(string(op.Kind), "group")
		call["Blocks"], call["Row"] = blocksName(axes[0]), e.extents(axes[1:])
	case ir.ReduceToRoot:
		call["Count"], call["Op"] = product(e.extents(axes), words(op.In.DType())), e.vendorOp(op)
	default:
		call["Count"] = e.extents(axes)
	}
	return e.render("op."+string(op.Kind), call)
}

func (e *emitter) root(op *ir.Collective) string {
	if _, isConstant := op.Root.At.(*ir.Const); isConstant {
		return e.scalar(op.Root.At)
	}
	return fmt.Sprintf("static_cast<int>(%s)", e.scalar(op.Root.At))
}

// mesh describes the dimensions that the source needs a team for. Only those that a step communicates
// on get a communicator.
func (e *emitter) mesh() []fields {
	p := e.plan.Program
	if !p.HasMesh() {
		return nil
	}
	var views []fields
	for _, team := range e.plan.Teams {
		talks := slices.ContainsFunc(p.Values, func(v program.Value) bool { return v.Across == team.Name }) ||
			slices.ContainsFunc(e.plan.Ops, func(op ir.Op) bool { c, ok := op.(*ir.Collective); return ok && c.Team == team })
		if talks {
			e.use("split", "mesh")
		}
		views = append(views, fields{"Name": teamName(team), "Extent": e.meshExtent(team), "Stride": e.meshStride(team), "Talks": talks})
	}
	return views
}

func (e *emitter) meshExtent(team *ir.Team) string {
	return fmt.Sprintf("sizes[%d]", len(e.plan.Program.Sizes)+slices.Index(e.plan.Teams, team))
}

// meshStride prints how far apart the ranks of a team are.
func (e *emitter) meshStride(team *ir.Team) string {
	var factors []string
	for _, inner := range e.plan.Teams[slices.Index(e.plan.Teams, team)+1:] {
		factors = append(factors, e.meshExtent(inner))
	}
	return product(factors...)
}
