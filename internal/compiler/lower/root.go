package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

// onRoot returns the axis that stands for a root. Since it is empty on other ranks, they skip all work
// on a root value as they would on an empty block.
func (l *lowering) onRoot(root program.Root) *ir.Axis {
	if l.roots[root] == nil {
		at := integer(root.At)
		if root.Size != "" {
			at = &ir.Extent{Axis: l.sizes[root.Size]}
		}
		l.roots[root] = l.plan.NewAxis(ir.Axis{Name: "on_root", Kind: ir.OnRoot, Team: l.teams[root.Dim], At: at})
	}
	return l.roots[root]
}

// rootAcross returns the axis of the layout's root along the mesh dimension of a collective.
func (l *lowering) rootAcross(layout program.Layout, value *program.Value) *ir.Axis {
	i := slices.IndexFunc(layout.Roots, func(root program.Root) bool { return root.Dim == value.Across })
	return l.onRoot(layout.Roots[i])
}

func (l *lowering) broadcast(value *program.Value) *ir.Buffer {
	x, t := l.operand(value, 0)
	root := l.rootAcross(t.Layout, value)
	dims := leading(x.Dims, root)
	return l.rooted(ir.Broadcast, value, root, dims, dims[1:])
}

func (l *lowering) scatter(value *program.Value) *ir.Buffer {
	x, t := l.operand(value, 0)
	root, block := l.rootAcross(t.Layout, value), l.blocks[program.Split{Axis: value.Axis, Dim: value.Across}]
	rest := without(x.Dims, root, block.Parent)
	return l.rooted(ir.Scatter, value, root, slices.Concat([]*ir.Axis{root, block.Parent}, rest), leading(rest, block))
}

func (l *lowering) gather(value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	root, block := l.rootAcross(value.Type.Layout, value), l.blocks[program.Split{Axis: value.Axis, Dim: value.Across}]
	rest := without(x.Dims, block)
	return l.rooted(ir.Gather, value, root, leading(rest, block), slices.Concat([]*ir.Axis{root, block.Parent}, rest))
}

// rooted adds a collective that only moves data, to or from a root.
func (l *lowering) rooted(kind ir.CollectiveKind, value *program.Value, root *ir.Axis, inDims, outDims []*ir.Axis) *ir.Buffer {
	x, _ := l.operand(value, 0)
	op := l.collective(kind, value)
	op.Root, op.In = root, l.arrange(x, x.Name, x.DType, inDims).All()
	op.Out = l.plan.NewBuffer(value.Name, x.DType, slices.Clone(outDims)...).All()
	l.addCollective(op, x)
	return op.Out.Buffer
}
