package oracle

import (
	"maps"
	"slices"

	"github.com/cclgen/cclgen/runtime/program"
)

// Costs, in units of roughly a nanosecond of one core. They decide only how much is compared.
const (
	workBudget = 4e9

	readWork     = 8    // an element of an input
	runWork      = 60   // a call to a source
	rowWork      = 2000 // a dispatched row
	termWork     = 5    // a term of a reduction
	productWork  = 1.5  // a term of a matmul
	operatorWork = 12
	functionWork = 60
	compareWork  = 20
	moveWork     = 8 // an element that changes its place
)

// demand says how many places along each axis are needed.
type demand map[string]float64

// termsAxis counts the terms of partial values in a demand. No size can have this name.
const termsAxis = "#terms"

// viewsAxis counts the displaced copies of a region that shifts ask for, each of which is computed
// by itself. Shifts of shifts often land on the same copy, so the count stops at mostViews.
const (
	viewsAxis = "#views"
	mostViews = 64
)

func (d demand) elements(t program.Type) float64 {
	n := 1.0
	for _, axis := range t.Axes {
		n *= d[axis]
	}
	if isPartial(t) {
		n *= d[termsAxis]
	}
	return n
}

// demandAcross widens need to the axes that a value reduces, and returns the terms of one element.
func (o *Oracle) demandAcross(v *program.Value, need demand) float64 {
	terms := 1.0
	for _, axis := range v.Over {
		need[axis] = float64(o.binding.Sizes[axis])
		share := 1.0
		if operand, split := o.splitOperand(v, axis); split {
			dim, _ := operand.Layout.SplitOf(axis)
			_, blocks := o.binding.Coordinate(0, dim)
			share /= float64(blocks)
		}
		terms *= need[axis] * share
		need[axis] *= min(share*need[termsAxis], 1)
	}
	return terms
}

// work estimates the cost of checking a box of an output, with each value computed once. If warm
// is set, what the cache can keep for the whole run is free.
func (o *Oracle) work(out program.Output, shape []int64, warm bool) float64 {
	box := demand{termsAxis: 1, viewsAxis: 1}
	for i, axis := range out.Type.Axes {
		box[axis] = float64(shape[i])
	}
	total := box.elements(out.Type) * compareWork
	needs := make([]demand, out.Value+1)
	needs[out.Value] = box
	for id := out.Value; id >= 0; id-- {
		v, need := o.value(id), needs[id]
		op, known := operations[v.Op]
		switch {
		case need == nil || !known, warm && o.staysCached(id):
			continue
		case warm && op.summarises && v.Type.Layout.Rows == nil:
			total += need[viewsAxis] * need.elements(v.Type) * operatorWork
		default:
			total += need[viewsAxis] * op.work(o, v, need)
		}
		for _, arg := range v.Args {
			if needs[arg] == nil {
				needs[arg] = maps.Clone(need)
			} else if v.Op == program.OpShift {
				needs[arg][viewsAxis] = min(needs[arg][viewsAxis]+need[viewsAxis], mostViews)
			}
			for axis, n := range need {
				needs[arg][axis] = max(needs[arg][axis], n)
			}
		}
	}
	return total
}

func (o *Oracle) staysCached(id program.ValueID) bool {
	t := o.value(id).Type
	return o.reused[id] && t.Layout.Rows == nil && o.whole(t.Axes).count(t.Axes) <= largeShelfBytes/elementBytes/4
}

// cellShape returns the box of at most cellElements that is cheapest for each element: long rows
// for a stream, and squarer for a matmul.
func (o *Oracle) cellShape(out program.Output, tile region) []int64 {
	axes := out.Type.Axes
	best := tile.rowMajorShape(axes, cellElements)
	price := func(shape []int64) float64 {
		return o.work(out, shape, false) / float64(program.Tile{Shape: shape}.Len())
	}
	lowest := price(best)
	for improved := tile.count(axes) > cellElements; improved; {
		improved = false
		start := best
		for grow := range axes {
			for shrink := range axes {
				for factor := int64(2); grow != shrink && factor <= start[shrink]; factor *= 2 {
					shape := slices.Clone(start)
					shape[grow] = min(shape[grow]*factor, tile.along(axes[grow]).n)
					shape[shrink] /= factor
					if shape[grow] == start[grow] {
						break
					}
					if p := price(shape); p < 0.95*lowest {
						best, lowest, improved = shape, p, true
					}
				}
			}
		}
	}
	return best
}

// shrink halves a box until its work is within a limit, or halving no longer saves much.
func (o *Oracle) shrink(out program.Output, shape []int64, limit float64) []int64 {
	for work := o.work(out, shape, false); work > limit; {
		best, lowest := shape, work
		for axis := range shape {
			half := slices.Clone(shape)
			half[axis] = (half[axis] + 1) / 2
			if w := o.work(out, half, false); w < lowest {
				best, lowest = half, w
			}
		}
		if lowest > 0.95*work {
			break
		}
		shape, work = best, lowest
	}
	return shape
}
