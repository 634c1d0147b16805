package passes

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// choice is one way to slice a collective: the axis on each side, and the ops that come along.
type choice struct {
	in, out          *ir.Axis
	feeds, followers []ir.Op
	tiled            []*ir.Buffer
}

func chunkCollective(plan *ir.Plan, op *ir.Collective, pipeline *ir.Pipeline) {
	var best *choice
	for _, i := range candidates(op) {
		if c := try(plan, op, i); c != nil && (best == nil || c.overlap() > best.overlap()) {
			best = c
		}
	}
	if best == nil {
		plan.Notef(op, "chunks has no effect: there is no axis to slice")
		return
	}
	best.note(plan, op)
	pipeline.Along = best.in

	var in, out *ir.Axis
	switch {
	case best.in == best.out:
		in = slice(plan, best.in, pipeline)
		out = in
	case op.Kind == ir.AllGather:
		in, out = slice(plan, best.in, pipeline), piece(plan, best.in, pipeline)
	default:
		in, out = piece(plan, best.out, pipeline), slice(plan, best.out, pipeline)
		op.Inbox.Buffer.Dims[0].Pipeline, pipeline.Along = pipeline, best.out
	}
	for _, feed := range best.feeds {
		join(feed, pipeline, best.in, in)
	}
	for _, follower := range best.followers {
		join(follower, pipeline, best.out, out)
	}
	inbox := op.Inbox // is scratch, and starts afresh for each chunk
	join(op, pipeline, best.in, in)
	join(op, pipeline, best.out, out)
	op.Inbox = inbox
	for _, buffer := range best.tiled {
		buffer.Dims[slices.Index(buffer.Dims, best.in)] = in
	}
}

func piece(plan *ir.Plan, block *ir.Axis, pipeline *ir.Pipeline) *ir.Axis {
	return plan.NewAxis(ir.Axis{Name: block.Parent.Name + "_piece", Kind: ir.Piece, Parent: block.Parent, Block: block, Pipeline: pipeline})
}

// candidates lists the operand's dimensions that may be sliced, the more attractive first. The split
// axis comes last: its chunk is a piece of every rank's block, which takes a GEMM per piece.
func candidates(op *ir.Collective) []int {
	dims := op.In.Buffer.Dims
	var order []int
	for i, dim := range dims {
		if dim.Root().Kind == ir.Whole && (op.Kind != ir.Stack || i == 0) {
			order = append(order, i)
		}
	}
	switch op.Kind {
	case ir.ReduceScatter, ir.AllGather:
		return append(order[1:], order[0])
	case ir.Scatter, ir.Gather:
		return order[1:]
	}
	return order
}

// try returns what slicing the operand's dimension i would take in, or nil if it cannot be sliced.
func try(plan *ir.Plan, op ir.Op, i int) *choice {
	in, out := ir.Reads(op)[0].Buffer, ir.Writes(op)[0].Buffer
	c := &choice{in: in.Dims[i], out: out.Dims[i+len(out.Dims)-len(in.Dims)]}
	at := slices.Index(plan.Ops, op)

	before := slices.Clone(plan.Ops[:at])
	slices.Reverse(before)
	c.feeds = reach(before, in, c.in, ir.Writes, ir.Reads)
	c.followers = reach(plan.Ops[at+1:], out, c.out, ir.Reads, ir.Writes)

	// A collective needs each chunk in one run of memory. Along an inner axis that takes a tiled
	// buffer, which only the pipeline's own ops know how to address.
	members := slices.Concat(c.feeds, c.followers, []ir.Op{op})
	for _, buffer := range []*ir.Buffer{in, out} {
		if first := slices.IndexFunc(buffer.Dims, func(dim *ir.Axis) bool { return dim.Kind != ir.OnRoot }); buffer.Dims[first] == c.in || buffer.Dims[first] == c.out {
			continue
		}
		if buffer.Role != ir.Temporary || slices.ContainsFunc(plan.Ops, func(other ir.Op) bool {
			return ir.Holds(ir.Touches(other), buffer) && !slices.Contains(members, other)
		}) {
			return nil
		}
		c.tiled = append(c.tiled, buffer)
	}
	return c
}

// reach follows the data flow from a buffer through ops that can be sliced along axis. It enters an
// op by one side and leaves by the other.
func reach(ops []ir.Op, from *ir.Buffer, axis *ir.Axis, enter, leave func(ir.Op) []*ir.Access) []ir.Op {
	reached := map[*ir.Buffer]bool{from: true}
	var found []ir.Op
	for _, op := range ops {
		if op.Info().Pipeline != nil || !slices.Contains(sliceable(op), axis) ||
			!slices.ContainsFunc(enter(op), func(a *ir.Access) bool { return reached[a.Buffer] }) {
			continue
		}
		found = append(found, op)
		for _, access := range leave(op) {
			reached[access.Buffer] = true
		}
	}
	return found
}

// overlap scores the work that could hide the collective.
func (c *choice) overlap() int {
	const gemmWeight = 100
	score := 0
	for _, op := range slices.Concat(c.feeds, c.followers) {
		if _, isGemm := op.(*ir.Gemm); isGemm {
			score += gemmWeight
		} else {
			score++
		}
	}
	return score
}

// note says what is sliced, and whether only the step's own copies are left to overlap with it.
func (c *choice) note(plan *ir.Plan, op ir.Op) {
	axis := c.in.Root().Size
	plan.Notef(op, "chunks slices the axis %s", axis)
	if !slices.ContainsFunc(slices.Concat(c.feeds, c.followers), func(member ir.Op) bool {
		_, isMap := member.(*ir.Map)
		return !isMap || member.Info().Step != op.Info().Step || len(ir.FusedSteps(member)) > 0
	}) {
		plan.Notef(op, "chunks overlaps no other step: to join, a neighbour must keep the axis %s and be in no other pipeline", axis)
	}
}
