package passes

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// shareViews lets the two sides of each Reinterpret share their memory, unless the caller owns both, or a loop
// carries one.
func shareViews(plan *ir.Plan) {
	chunked := map[*ir.Buffer]bool{}
	plan.Ops = slices.DeleteFunc(plan.Ops, func(op ir.Op) bool {
		for _, write := range ir.Writes(op) {
			chunked[write.Buffer] = op.Info().Pipeline() != nil
		}
		view, ok := op.(*ir.Reinterpret)
		if !ok {
			return false
		}
		in, out := view.In.Buffer, view.Out.Buffer
		switch base := in.Viewed(); {
		case base.Role == ir.Carried || out.Role == ir.Carried: // whose memory changes from pass to pass
			return false
		case out.Role == ir.Temporary:
			out.Inside, out.IsView = in, true
		case base.Role == ir.Temporary:
			base.Inside, base.IsView = out, true
		default:
			return false
		}
		// Under new axis names a reader may want any chunk, so the op stays to end the pipeline's loop.
		return !chunked[in] || op.Info().Pipeline() != nil
	})
}
