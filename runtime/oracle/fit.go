package oracle

import (
	"fmt"
	"math"
)

const (
	fewestFitted = 16
	usualError   = 1.5 // the most, in spreads, that independent errors come to in the root mean square
	slopeFloor   = 0.5 // in spreads of one element: a bias that first-order trials do not show
)

// fit judges many elements at once, by their error in the norm and their slope against the reference. A fault that
// is small in each element stands out in both. Every quantity is in units of its element's spread.
type fit struct {
	n, errorSquares float64
	midSquares      float64
	along           float64 // the errors times the reference
	trialsAlong     trials  // the same for each trial
	neighbours      trials  // each trial times the next, which tells how far the elements' errors go together
}

func (f *fit) take(got float64, d *drift) {
	weight := 1 / d.spread()
	err, mid := (got-d.mid)*weight, d.mid*weight
	if weight == 0 || !(math.Abs(mid) < 1e100) {
		return
	}
	f.n++
	f.errorSquares += err * err
	f.midSquares += mid * mid
	f.along += err * mid
	f.trialsAlong.add(weight*mid, &d.trials)
	for i, x := range d.trials {
		f.neighbours[i] += x * weight * (d.trials[(i+1)%trialCount] * weight)
	}
}

func (f *fit) add(other *fit) {
	f.n, f.errorSquares = f.n+other.n, f.errorSquares+other.errorSquares
	f.midSquares, f.along = f.midSquares+other.midSquares, f.along+other.along
	f.trialsAlong.add(1, &other.trialsAlong)
	f.neighbours.add(1, &other.neighbours)
}

// judge returns how far the slope may be from 1, or 0 if that is not judged, and what is wrong if anything is.
func (f *fit) judge() (tolerance float64, bias string) {
	if f.n < fewestFitted || f.midSquares == 0 {
		return 0, ""
	}
	typical := math.Sqrt(f.n / f.midSquares) // an element's spread, as a share of the output's scale
	slope, tolerance := f.along/f.midSquares, reach*f.trialsAlong.spread()/f.midSquares+slopeFloor*typical
	together := f.neighbours.spread() / f.n
	norm, most := math.Sqrt(f.errorSquares/f.n), math.Sqrt(usualError*usualError+reach*reach*together)
	switch {
	case !(tolerance < inf):
		return 0, ""
	case math.Abs(slope) > tolerance:
		bias = fmt.Sprintf("as a whole it is %.6g times what it should be, and rounding explains %s at most",
			1+slope, Percent(tolerance))
	case norm > most:
		bias = fmt.Sprintf("as a whole it is off by %s of its scale, and rounding explains %s at most",
			Percent(norm*typical), Percent(most*typical))
	}
	return tolerance, bias
}
