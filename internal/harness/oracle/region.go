package oracle

import (
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

// region is a box in named axes. A value reads the axes that it has and ignores the rest, which
// is all that broadcasting needs.
type region struct {
	extents []extent
	rank    int    // whose term a partial value gives
	route   *route // which rows a dispatched value gives
}

type extent struct {
	axis     string
	start, n int64
}

func (x extent) end() int64 { return x.start + x.n }

func (r region) along(axis string) extent {
	for _, x := range r.extents {
		if x.axis == axis {
			return x
		}
	}
	return extent{axis: axis, n: 1}
}

// with returns a copy of r that covers n places of an axis.
func (r region) with(axis string, start, n int64) region {
	extents := make([]extent, 0, len(r.extents)+1)
	for _, x := range r.extents {
		if x.axis != axis {
			extents = append(extents, x)
		}
	}
	r.extents = append(extents, extent{axis, start, n})
	return r
}

func (r region) count(axes []string) int64 {
	n := int64(1)
	for _, axis := range axes {
		n *= r.along(axis).n
	}
	return n
}

// tile returns r as a box of a row-major tensor that covers outer.
func (r region) tile(axes []string, outer region) (shape []int64, tile program.Tile) {
	for _, axis := range axes {
		shape = append(shape, outer.along(axis).n)
		tile.Offset = append(tile.Offset, r.along(axis).start-outer.along(axis).start)
		tile.Shape = append(tile.Shape, r.along(axis).n)
	}
	return shape, tile
}

// rowMajorShape returns the shape of at most limit elements that keeps r's last axes longest.
func (r region) rowMajorShape(axes []string, limit int64) []int64 {
	shape := make([]int64, len(axes))
	for i := len(axes) - 1; i >= 0; i-- {
		shape[i] = max(1, min(r.along(axes[i]).n, limit))
		limit /= shape[i]
	}
	return shape
}

// pieces visits r in row-major order, in boxes of at most limit elements over the axes.
func (r region) pieces(axes []string, limit int64, visit func(region) error) error {
	g := newGrid(r, axes, r.rowMajorShape(axes, limit))
	for i := range g.cells {
		if err := visit(g.cell(i)); err != nil {
			return err
		}
	}
	return nil
}

// grid cuts a region into cells of one shape, numbered row-major. The last along an axis may be short.
type grid struct {
	region
	axes         []string
	shape, sides []int64 // along each axis: a cell's extent, and the number of cells
	cells        int64
}

func newGrid(r region, axes []string, shape []int64) grid {
	g := grid{region: r, axes: axes, shape: shape, cells: 1}
	for i, axis := range axes {
		g.sides = append(g.sides, (r.along(axis).n+shape[i]-1)/shape[i])
		g.cells *= g.sides[i]
	}
	return g
}

// elements returns the grid whose cells are r's single elements.
func (r region) elements(axes []string) grid { return newGrid(r, axes, r.rowMajorShape(axes, 1)) }

func (g grid) cell(index int64) region {
	r := g.region
	for i := len(g.axes) - 1; i >= 0; i-- {
		x := g.along(g.axes[i])
		start := x.start + index%g.sides[i]*g.shape[i]
		r = r.with(x.axis, start, min(g.shape[i], x.end()-start))
		index /= g.sides[i]
	}
	return r
}

// cellOf returns the number of the cell in which a region starts.
func (g grid) cellOf(r region) int64 {
	index := int64(0)
	for i, axis := range g.axes {
		index = index*g.sides[i] + (r.along(axis).start-g.along(axis).start)/g.shape[i]
	}
	return index
}

// layout says what each coordinate of an extent adds to an element's place in a block.
type layout func(x extent, shares []int32)

// layout describes the row-major block that covers r over the axes. Any other axis adds nothing,
// so its elements share a place.
func (r region) layout(axes []string) layout {
	return func(x extent, shares []int32) {
		stride := int32(0)
		if at := slices.Index(axes, x.axis); at >= 0 {
			stride = int32(r.count(axes[at+1:]))
		}
		share := int32(x.start-r.along(x.axis).start) * stride
		for i := range shares {
			shares[i] = share
			share += stride
		}
	}
}

// offset is what the start of a box along some axes adds to a place in the row-major block that covers r.
func (r region) offset(axes, along []string, box region) (offset int) {
	for _, axis := range along {
		stride := r.count(axes[slices.Index(axes, axis)+1:])
		offset += int((box.along(axis).start - r.along(axis).start) * stride)
	}
	return offset
}

// places returns, for each element of r in row-major order over the axes, its place in a layout.
// Gathering by places transposes and broadcasts; scattering by them reduces.
func (r region) places(axes []string, in layout) []int32 {
	places := placePool.get(int(r.count(axes)))
	if len(places) == 0 {
		return places
	}
	places[0] = 0
	filled := 1
	for i := len(axes) - 1; i >= 0; i-- {
		x := r.along(axes[i])
		if i == len(axes)-1 {
			in(x, places[:x.n])
		} else {
			shares := placePool.get(int(x.n))
			in(x, shares)
			repeatShifted(places, filled, shares)
			placePool.put(shares)
		}
		filled *= int(x.n)
	}
	return places
}

// repeatShifted repeats the first n places once for each shift.
func repeatShifted(places []int32, n int, shifts []int32) {
	// Backwards, because the first copy overwrites the pattern that is being copied.
	for at := len(shifts) - 1; at >= 0; at-- {
		if shift, target := shifts[at], places[at*n:][:n]; at > 0 || shift != 0 {
			for j, place := range places[:n] {
				target[j] = place + shift
			}
		}
	}
}

// without returns the axes that are not in drop.
func without(axes []string, drop ...string) []string {
	return slices.DeleteFunc(slices.Clone(axes), func(axis string) bool { return slices.Contains(drop, axis) })
}
