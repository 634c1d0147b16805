package passes

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// chunkTransfer slices an axis that is the same on both sides, so that each chunk is a transfer of its own.
func chunkTransfer(plan *ir.Plan, op *ir.Transfer, pipeline *ir.Pipeline) {
	var best *choice
	obstacle := "it needs an axis that the step neither splits nor joins"
	in, out := op.In.Buffer.Dims, op.Out.Buffer.Dims
	for i, dim := range in {
		if dim.Root().Kind != ir.Whole || dim != out[i+len(out)-len(in)] { // a root comes first on its side
			continue
		}
		obstacle = "the axis " + dim.Root().Size + " is not the first, and the operand is an input or other steps use these buffers whole"
		if c := try(plan, op, i); c != nil && (best == nil || c.overlap() > best.overlap()) {
			best = c
		}
	}
	if best == nil {
		plan.Notef(op, "chunks has no effect: %s", obstacle)
		return
	}
	best.note(plan, op)
	pipeline.Along = best.in

	part := slice(plan, best.in, pipeline)
	for _, member := range slices.Concat(best.feeds, best.followers, []ir.Op{op}) {
		join(member, pipeline, best.in, part)
	}
	for _, buffer := range best.tiled {
		buffer.Dims[slices.Index(buffer.Dims, best.in)] = part
	}
}
