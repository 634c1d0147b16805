package passes

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// Chunk builds the pipelines. An op joins at most one: a dispatch's, else the first that reaches it.
func Chunk(plan *ir.Plan) {
	var names ir.Names
	start := func(step string, chunks ir.Expr) *ir.Pipeline {
		return &ir.Pipeline{Name: names.Claim(step), Chunks: chunks, Step: step}
	}
	for _, op := range plan.Ops {
		if count, ok := op.(*ir.CountRows); ok && count.Route.Chunks != nil {
			chunkRoute(plan, count.Route, start(count.Step, count.Route.Chunks))
		}
	}
	for _, op := range plan.Ops {
		if collective, ok := op.(*ir.Collective); ok && collective.Chunks != nil {
			chunkCollective(plan, collective, start(collective.Step, collective.Chunks))
		}
		if transfer, ok := op.(*ir.Transfer); ok && transfer.Chunks != nil {
			chunkTransfer(plan, transfer, start(transfer.Step, transfer.Chunks))
		}
	}
}

func slice(plan *ir.Plan, axis *ir.Axis, pipeline *ir.Pipeline) *ir.Axis {
	return plan.NewAxis(ir.Axis{Name: axis.Name + "_chunk", Kind: ir.Slice, Parent: axis, Pipeline: pipeline, Route: axis.Route})
}

func join(op ir.Op, pipeline *ir.Pipeline, axis, part *ir.Axis) {
	op.Info().Pipeline = pipeline
	ir.Restrict(op, axis, part)
}

// chunkRoute takes in all work on the route's rows, which are already sorted by chunk, and the
// kernels that bring them home.
func chunkRoute(plan *ir.Plan, route *ir.Route, pipeline *ir.Pipeline) {
	pipeline.Along = route.Tokens
	tokens, parts := slice(plan, route.Tokens, pipeline), map[*ir.Axis]*ir.Axis{}
	for _, axis := range route.Counted() {
		parts[axis] = slice(plan, axis, pipeline)
	}
	for _, op := range plan.Ops {
		switch op.(type) {
		case *ir.PlaceRows, *ir.LabelRows:
			continue // they serve all chunks at once
		}
		switch {
		case op.Info().Pipeline != nil:
		case slices.ContainsFunc(route.Counted(), func(axis *ir.Axis) bool { return along(ir.Writes(op), axis) }):
			for _, axis := range route.Counted() {
				join(op, pipeline, axis, parts[axis])
			}
		case along(ir.Reads(op), route.Sent) && slices.Contains(sliceable(op), route.Tokens):
			join(op, pipeline, route.Tokens, tokens)
		}
	}
}

func along(accesses []*ir.Access, axis *ir.Axis) bool {
	return slices.ContainsFunc(accesses, func(a *ir.Access) bool { return slices.Contains(a.Buffer.Dims, axis) })
}

// sliceable returns the axes along which op can work a slice at a time.
func sliceable(op ir.Op) []*ir.Axis {
	var axes []*ir.Axis
	first := func(group []*ir.Axis) { axes = append(axes, group[:min(1, len(group))]...) }
	switch op := op.(type) {
	case *ir.Map:
		axes = op.Out.Axes()
	case *ir.Reduce:
		axes = op.Out.Axes()
	case *ir.Gemm:
		first(op.Batch)
		first(op.M)
		first(op.N)
	case *ir.MergeEdges:
		first(op.Out.Axes())
	case *ir.FinishNorm:
		first(op.Mean.Axes())
	}
	// A computed position, as in a shift or a lookup, may lie in another slice.
	for _, read := range ir.Reads(op) {
		for _, at := range read.At {
			if at.Via != nil {
				axes = slices.DeleteFunc(axes, func(a *ir.Axis) bool { return a.Root() == at.Axis.Root() })
			}
		}
	}
	return axes
}
