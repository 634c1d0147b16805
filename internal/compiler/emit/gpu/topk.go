package gpu

import "github.com/cclgen/cclgen/internal/compiler/ir"

func (e *emitter) useTopK(scores *ir.Access) {
	e.use("kernels", "packs", "row reduction", "segments", "top_k")
	if scores.DType().IsFloat() {
		e.use("convert", "top_k of floats")
		e.useFunction("keys", "")
	}
}

func (e *emitter) topK(op *ir.TopK) string {
	e.useTopK(op.In)
	axes := op.In.Axes()
	last := len(axes) - 1
	return e.render("op.top_k", fields{
		"In": e.address(op.In), "Rows": e.extents(axes[:last]), "Length": e.extent(axes[last]), "K": e.extent(op.Out.At[last].Axis),
		"Segments": e.extent(op.Finalists.At[last].Axis), "Finalists": e.address(op.Finalists), "Out": e.address(op.Out),
	})
}

func (e *emitter) mergeTop(op *ir.MergeTop) string {
	e.useTopK(op.In)
	e.use("top_k across ranks")
	axes := op.Out.Axes()
	last := len(axes) - 1
	return e.render("op.merge_top", fields{
		"In": e.address(op.In), "Members": e.extent(op.In.At[0].Axis), "Rows": e.extents(axes[:last]), "Length": e.extent(op.Over),
		"Type": e.cppType(op.In.DType()), "K": e.extent(axes[last]), "Out": e.address(op.Out), "Values": e.address(op.Values),
	})
}
