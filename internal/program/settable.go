package program

import (
	"maps"
	"slices"
)

// SettableSizes lists what Bind can be given: the sizes that are not fixed, then the dimensions of a declared mesh.
func (p *Program) SettableSizes() []string { return p.sizeNames(false) }

// FixedSizes lists the sizes that follow from the others.
func (p *Program) FixedSizes() []string { return p.sizeNames(true) }

func (p *Program) sizeNames(fixed bool) []string {
	var names []string
	for _, size := range p.Extents() {
		if size.Fixed == fixed {
			names = append(names, size.Name)
		}
	}
	return names
}

// Extents lists the sizes and then the dimensions of a declared mesh, which is the order that a kernel reads them in.
func (p *Program) Extents() []Size {
	sizes := slices.Clone(p.Sizes)
	for _, dim := range p.Mesh {
		if dim.Name != Ranks {
			sizes = append(sizes, Size{Name: dim.Name, Default: dim.Extent, Pos: dim.pos()})
		}
	}
	return sizes
}

// PresetNames lists the presets in declared order.
func (p *Program) PresetNames() []string {
	var names []string
	for _, preset := range p.Presets {
		names = append(names, preset.Name)
	}
	return names
}

// SettableBlocks lists the keys that BindBlocks takes, in the order of Splits.
func (p *Program) SettableBlocks() []string {
	var names []string
	splits := p.Splits()
	for _, split := range splits {
		name := split.Axis
		if slices.ContainsFunc(splits, func(other Split) bool { return other.Axis == split.Axis && other != split }) {
			name += "." + split.Dim
		}
		names = append(names, name)
	}
	return names
}

// MeshFits reports whether BindBlocks would get past the mesh. A search over rank counts asks this first,
// because the error for a misfit makes a search of its own.
func (p *Program) MeshFits(ranks int, given map[string]int64, blocks map[string][]int64) bool {
	return p.MeshAt(ranks, given, blocks) != nil
}

// MeshAt returns the mesh that BindBlocks would lay, or nil if it does not fit.
func (p *Program) MeshAt(ranks int, given map[string]int64, blocks map[string][]int64) []MeshExtent {
	s := newSizer(p, ranks)
	maps.Copy(s.values, given)
	_, _ = s.takeBlocks(blocks) // a fault there is not the mesh's
	if mesh, err := s.layMesh(); err == nil {
		return mesh
	}
	return nil
}
