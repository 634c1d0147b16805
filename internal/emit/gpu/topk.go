package gpu

import "github.com/cclgen/cclgen/internal/ir"

func (e *emitter) topK(op *ir.TopK) string {
	e.use("kernels", "packs", "row reduction", "segments", "top_k")
	if op.In.DType().IsFloat() {
		e.use("convert", "top_k of floats")
		e.useFunction("keys", "")
	}
	axes := op.In.Axes()
	last := len(axes) - 1
	return e.render("op.top_k", fields{
		"In": e.address(op.In), "Rows": e.extents(axes[:last]), "Length": e.extent(axes[last]), "K": e.extent(op.Out.At[last].Axis),
		"Segments": e.extent(op.Finalists.At[last].Axis), "Finalists": e.address(op.Finalists), "Out": e.address(op.Out),
	})
}
