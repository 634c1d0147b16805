package passes

import (
	"cmp"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program/extent"
)

// choice is one way to slice a collective: the axis on each side, and the ops that come along.
type choice struct {
	in, out          *ir.Axis
	feeds, followers []ir.Op
	tiled            []*ir.Buffer
}

func chunkCollective(plan *ir.Plan, op *ir.Collective) {
	var best *choice
	obstacle := "it needs an axis that the step neither splits nor joins"
	for _, c := range candidates(op) {
		obstacle = "the axis " + c.in.Root().Size + " is not the first, and the operand is an input or other steps use these buffers whole"
		if c.gather(plan, op) && (best == nil || c.overlap() > best.overlap()) {
			best = c
		}
	}
	if best == nil {
		plan.Notef(op, "chunks has no effect: %s", obstacle)
		return
	}
	best.note(plan, op)

	along := best.in
	if best.in != best.out {
		along = cmp.Or(op.From.Blocks, op.Into.Blocks)
	}
	loop, peer := plan.NewPipeline(op.Step, op.Chunks, along), extent.Counter("peer")
	parts := map[*ir.Axis]*ir.Axis{along: plan.NewChunk(along, loop)}
	if best.in != best.out {
		chunks := extent.Chunk(along.Blocks, loop.Count, loop.Counter)
		parts[along.Parent] = plan.NewPart(along.Parent.Name+"_piece", along.Parent, extent.OfPeer(chunks, peer), loop)
		parts[along.Parent].Blocks = chunks
	}
	include := func(ops []ir.Op, axis *ir.Axis) {
		join(op, loop, axis, parts[axis])
		for _, member := range ops {
			if join(member, loop, axis, parts[axis]); axis != along {
				member.Info().Loops = append(member.Info().Loops, &ir.Loop{Counter: peer, Count: extent.Members(op.Team.Of)})
			}
		}
	}
	include(best.feeds, best.in)
	include(best.followers, best.out)
	for _, buffer := range best.tiled {
		buffer.Dims[slices.Index(buffer.Dims, best.in)] = parts[best.in]
	}
}

// candidates lists the ways to slice op, the more attractive first. An axis that is the same on both sides makes
// each chunk a collective of its own. The split axis comes last: its chunk is a piece of every rank's block, which
// takes a GEMM for each piece, and cannot be staged.
func candidates(op *ir.Collective) []*choice {
	in, out := op.From.Data.Buffer.Dims, op.Into.Data.Buffer.Dims
	var choices []*choice
	for i, dim := range in { // a root comes first on its side
		if dim.Root().Kind == ir.Whole && dim == out[i+len(out)-len(in)] && (op.Kind != ir.Stack || i == 0) {
			choices = append(choices, &choice{in: dim, out: dim})
		}
	}
	if (op.Kind == ir.ReduceScatter || op.Kind == ir.AllGather) && !op.Round.IsSet() {
		choices = append(choices, &choice{in: in[0], out: out[0]})
	}
	return choices
}

// gather finds what slicing would take in, and reports whether op can be sliced so.
func (c *choice) gather(plan *ir.Plan, op *ir.Collective) bool {
	in, out := op.From.Data.Buffer, op.Into.Data.Buffer
	near := slices.DeleteFunc(slices.Clone(plan.Ops), func(other ir.Op) bool { return !slices.Equal(carriers(other), carriers(op)) })
	at := slices.Index(near, ir.Op(op))
	slices.Reverse(near[:at])
	c.feeds = reach(near[:at], in, c.in, ir.Writes, ir.Reads)
	c.followers = reach(near[at+1:], out, c.out, ir.Reads, ir.Writes)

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
			return false
		}
		c.tiled = append(c.tiled, buffer)
	}
	return true
}

// reach follows the data flow from a buffer through ops that can be sliced along axis. It enters an
// op by one side and leaves by the other.
func reach(ops []ir.Op, from *ir.Buffer, axis *ir.Axis, enter, leave func(ir.Op) []*ir.Access) []ir.Op {
	reached := map[*ir.Buffer]bool{from: true}
	var found []ir.Op
	for _, op := range ops {
		if op.Info().Pipeline() != nil || !slices.Contains(sliceable(op), axis) ||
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
