package oracle

import (
	"math/rand/v2"
	"slices"

	"github.com/cclgen/cclgen/runtime/program"
)

const (
	cellElements = 1 << 12 // the most that is compared at once
	fewestCells  = 4       // cells are made smaller if a sample could not afford so many
	sampleShare  = 1.0 / 3 // of the budget: a sample gains less from more work than a whole check does
)

// sample visits disjoint regions of a tile: all of it if the work for all ranks is within the
// budget, and otherwise cells from all over it and the elements where kernels tend to go wrong.
// The choice depends only on the program, the sizes and the rank.
func (o *Oracle) sample(out program.Output, tile region, visit func(region) error) error {
	axes := out.Type.Axes
	if tile.count(axes) == 0 {
		return nil
	}
	g := newGrid(tile, axes, o.cellShape(out, tile))
	count := g.cells
	if o.fullWork(out, g) > o.budget {
		allowance := o.budget * sampleShare / float64(o.binding.Ranks)
		g = newGrid(tile, axes, o.shrink(out, g.shape, allowance/fewestCells))
		count = min(g.cells, max(int64(allowance/o.work(out, g.shape, false)), 2))
	}
	chosen := chooseCells(g, count)
	// Ranks start at different cells, so that those with copies of a tile share the work.
	start := len(chosen) * tile.rank / o.binding.Ranks
	for i := range chosen {
		if err := visit(g.cell(chosen[(start+i)%len(chosen)])); err != nil {
			return err
		}
	}
	if int64(len(chosen)) == g.cells {
		return nil
	}
	for _, element := range o.suspects(axes, tile) {
		if _, seen := slices.BinarySearch(chosen, g.cellOf(element)); !seen {
			if err := visit(element); err != nil {
				return err
			}
		}
	}
	return nil
}

// chooseCells returns ascending cell numbers: one from each of some equal stretches of the grid,
// the first and the last cell among them.
func chooseCells(g grid, count int64) []int64 {
	random := rand.New(rand.NewPCG(uint64(g.rank), uint64(g.cells)))
	starts := program.Deal(g.cells, int(count))
	cells := make([]int64, count)
	for i := range cells {
		cells[i] = starts[i] + random.Int64N(starts[i+1]-starts[i])
	}
	cells[0], cells[count-1] = 0, g.cells-1
	return cells
}

// fullWork estimates the cost of checking every rank's tile.
func (o *Oracle) fullWork(out program.Output, g grid) float64 {
	global := o.whole(out.Type.Axes)
	shape, _ := global.tile(out.Type.Axes, global)
	// Cell by cell, operands such as weights are read again and again.
	cells := float64(global.count(g.axes)) / float64(program.Tile{Shape: g.shape}.Len())
	return float64(o.copies(out.Type)) * max(o.work(out, shape, false), cells*o.work(out, g.shape, true))
}

// copies counts the ranks that hold each element of a tensor, or a term of it.
func (o *Oracle) copies(t program.Type) int {
	copies := o.binding.Ranks
	for _, split := range t.Layout.Splits {
		_, blocks := o.binding.Coordinate(0, split.Dim)
		copies /= blocks
	}
	for _, root := range t.Layout.Roots {
		_, positions := o.binding.Coordinate(0, root.Dim)
		copies /= positions
	}
	return copies
}

// suspects lists single elements of a tile, each once: those at the edges of blocks and chunks, and
// those where an index of 32 bits overflows.
func (o *Oracle) suspects(axes []string, tile region) []region {
	elements := tile.elements(axes)
	var indices []int64
	// add takes coordinates along some axes. Along the others it takes both ends of the tile.
	add := func(at region) {
		for _, element := range []region{elements.cell(0), elements.cell(elements.cells - 1)} {
			for _, x := range at.extents {
				if held := tile.along(x.axis); slices.Contains(axes, x.axis) && (x.start < held.start || x.start >= held.end()) {
					return
				}
				element = element.with(x.axis, x.start, 1)
			}
			indices = append(indices, elements.cellOf(element))
		}
	}
	for _, axis := range axes {
		for _, edge := range o.edges(axis) {
			add(region{}.with(axis, edge-1, 1))
			add(region{}.with(axis, edge, 1))
		}
	}
	for _, out := range o.program.Outputs {
		o.overflowPoints(out.Type, add)
	}
	for _, v := range o.program.Values {
		o.overflowPoints(v.Type, add)
	}

	slices.Sort(indices)
	var suspects []region
	for _, index := range slices.Compact(indices) {
		suspects = append(suspects, elements.cell(index))
	}
	return suspects
}

// edges returns where an axis's blocks start, and where chunks of the axis or of a block may start.
func (o *Oracle) edges(axis string) []int64 {
	tables := [][]int64{{0, o.binding.Sizes[axis]}}
	for split, starts := range o.binding.Blocks {
		if split.Axis == axis {
			tables = append(tables, starts)
		}
	}
	chunkCounts := map[int64]bool{1: true}
	for _, v := range o.program.Values {
		if v.Chunks != nil {
			chunkCounts[max(o.option(v.Chunks), 1)] = true
		}
	}
	var edges []int64
	for _, starts := range tables {
		for i, start := range starts[:len(starts)-1] {
			for chunks := range chunkCounts {
				for _, offset := range program.Deal(starts[i+1]-start, int(chunks)) {
					edges = append(edges, start+offset)
				}
			}
		}
	}
	return edges
}

// overflowPoints passes on the elements around flat indices 2^31 and 2^32 of a tensor and of each
// of its tiles, and the slices next to them along the first axis.
func (o *Oracle) overflowPoints(t program.Type, add func(region)) {
	if rows := t.Layout.Rows; rows != nil {
		t.Layout = program.Layout{Splits: []program.Split{{Axis: rows.Token, Dim: rows.Dim}}}
	}
	size := o.whole(t.Axes).count(t.Axes)
	around := func(box region, skipped int64) {
		elements := box.elements(t.Axes)
		for _, index := range []int64{1<<31 - 1, 1 << 31, 1<<32 - 1, 1 << 32} {
			if index -= skipped; index >= 0 && index < elements.cells && len(t.Axes) > 0 {
				at := elements.cell(index)
				for step := int64(-1); step <= 1; step++ {
					add(at.with(t.Axes[0], at.along(t.Axes[0]).start+step, 1))
				}
			}
		}
	}
	around(o.whole(t.Axes), 0)
	for rank := range o.binding.Ranks {
		around(o.tileOf(t, rank), 0)
		if term, _ := o.binding.Term(t.Layout, rank); term > 0 {
			around(o.whole(t.Axes), term*size)
		}
	}
}
