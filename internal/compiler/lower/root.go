package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/extent"
)

// onRoot returns the axis that stands for a root. Since it is empty on other ranks, they skip all work
// on a root value as they would on an empty block.
func (l *lowering) onRoot(root program.Root) *ir.Axis {
	if l.roots[root] == nil {
		here := extent.Equal(extent.Place(l.teams[root.Dim].Of), l.placeOf(root))
		l.roots[root] = l.plan.NewAxis("on_root", ir.OnRoot, extent.If(here, extent.Const(1), extent.Const(0)))
	}
	return l.roots[root]
}

func (l *lowering) placeOf(root program.Root) extent.Int {
	if root.Size != "" {
		return l.sizes[root.Size].Extent
	}
	return extent.Const(root.At)
}

// rootOf gives a collective the layout's root in its team, and returns that root's axis alone.
func (l *lowering) rootOf(op *ir.Collective, layout program.Layout) []*ir.Axis {
	root := layout.Roots[slices.IndexFunc(layout.Roots, func(root program.Root) bool { return root.Dim == op.Team.Dim })]
	op.Root = l.placeOf(root)
	return []*ir.Axis{l.onRoot(root)}
}
