package oracle

import "math"

// A share's bin is its exponent and two bits of its fraction. The lowest holds all below a float64's roundoff.
const (
	binShift  = 50
	lowestBin = (1023 - 54) << 2
	binCount  = 54 << 2
)

func shareOfBin(bin int) float64 { return math.Float64frombits(uint64(lowestBin+bin+1) << binShift) }

// grade counts how closely the elements of a piece are judged. An element's scale is its own size, or the root
// mean square of the piece if that is larger.
func (e evaluator) grade(want block, into *Report) {
	var scale float64
	var shares [binCount]int64
	for i := range want.len() {
		a := want.bounds(i)
		switch {
		case a.nan && e.settings.Generated && !a.hasInfinity():
			into.NaN++
			continue
		case a.lo >= a.hi || want.ints != nil && want.ints[i].isFew():
			continue
		case scale == 0:
			scale = want.rootMeanSquare()
		}
		middle, radius := a.centre()
		share := radius / max(math.Abs(middle), scale)
		if share > blindShare/2 && e.hasCancelled(want, a) {
			share = radius / e.inputScale()
		}
		if share <= looseShare {
			weighted := share * max(math.Abs(middle)/scale, 1)
			into.Spread += weighted * weighted
			shares[max(int(math.Float64bits(share)>>binShift)-lowestBin, 0)]++
		} else {
			into.Loose++
		}
	}
	into.Shares = map[int]int64{}
	for bin, n := range shares {
		if n > 0 {
			into.Shares[bin] = n
		}
	}
}

// hasCancelled reports whether an element is close by the scale of the inputs, and has no scale of its own: it is
// rightly zero, or among so few that all may be small by chance.
func (e evaluator) hasCancelled(want block, a span) bool {
	const finest, few = 0x1p-13, 16
	_, radius := a.centre()
	if p := precisions[want.dtype]; p != nil && want.len() < few && !e.follows {
		return radius < e.inputScale()*max(finest, min(64*p.unit, blindShare))
	}
	return radius < e.inputScale()*finest && a.contains(0)
}

// errorShare is an error as a share of the element's own size, or of a scale if that is larger. It is at most 1.
func errorShare(got, want, scale float64) float64 {
	if share := math.Abs(got-want) / max(math.Abs(want), scale); share < 1 {
		return share
	}
	return 1 // also for NaN
}

// furthest returns the largest errorShare among a piece's wrong floats.
func furthest(got, want block) (most float64) {
	scale := want.rootMeanSquare()
	for i, g := range got.floats {
		if w := want.floats[i]; !w.allows(g) {
			middle, _ := w.centre()
			most = max(most, errorShare(g.lo, middle, scale))
		}
	}
	return most
}

// isFew reports whether an open choice leaves a few separate outcomes, as between two indices.
func (a intSpan) isFew() bool { return a.only != nil && len(*a.only) <= 4 }

// rootMeanSquare is that of the finite elements, and positive.
func (b block) rootMeanSquare() float64 {
	peak, squares, n := math.SmallestNonzeroFloat64, 0.0, 0.0
	for i := range b.len() {
		a := b.bounds(i)
		size := math.Abs(a.lo/2 + a.hi/2)
		if !(size < inf) {
			continue
		}
		if size > peak { // so that no square overflows
			squares, peak = squares*(peak/size)*(peak/size), size
		}
		squares, n = squares+(size/peak)*(size/peak), n+1
	}
	return max(peak*math.Sqrt(squares/max(n, 1)), math.SmallestNonzeroFloat64)
}

// measureInputs returns the size of the smallest input that is not zero, by the first elements of each.
// It is at most 1, since a norm or a bounded function gives that size whatever it is fed.
func (o *Oracle) measureInputs() (scale float64) {
	for id, input := range o.program.Inputs() {
		whole := o.whole(input.Type.Axes)
		if whole.count(input.Type.Axes) == 0 {
			continue
		}
		first := newGrid(whole, input.Type.Axes, whole.rowMajorShape(input.Type.Axes, maxBlock)).cell(0)
		if b, err := read(o.inputs[id], 0, input.Type, whole, first); err == nil {
			if size := b.rootMeanSquare(); size > math.SmallestNonzeroFloat64 && (scale == 0 || size < scale) {
				scale = size
			}
		}
	}
	return min(scale, 1)
}
