package oracle

import (
	"math"
	"math/bits"
)

// chainTerms is the longest run of terms that a kernel's reduction may add one after another.
const chainTerms = 1024

// tally gathers what is needed to bound a float sum in any order.
type tally struct {
	lo, hi             float64 // of the finite terms
	positive, negative float64 // no partial sum can be above the one, or below minus the other
	squares            float64
	wild               span  // the sum of the terms that may be infinite or NaN
	grain              int64 // every term is a multiple of 2^(grain-1075); 0 if that is not known
}

func newTallies(n int) []tally {
	// A sum of negative zeros has either sign, depending on whether it starts from zero.
	return fillWith(tallyPool.get(n), tally{lo: negativeZero, wild: point(negativeZero), grain: 2046})
}

func (t *tally) add(x span) {
	if !x.isFinite() {
		t.addWild(x)
		return
	}
	t.lo += x.lo
	t.hi += x.hi
	t.squares += x.hi * x.hi
	t.positive += (math.Abs(x.hi) + x.hi) / 2
	t.negative += (math.Abs(x.lo) - x.lo) / 2
	if raw := math.Float64bits(x.lo); x.lo != x.hi {
		t.grain = 0
	} else if raw<<1 != 0 {
		t.grain = min(t.grain, int64(raw<<1>>53)+int64(bits.TrailingZeros64(raw|1<<52)))
	}
}

func (t *tally) addWild(x span) {
	t.wild, t.grain = t.wild.add(x), 0
	for _, end := range []float64{x.lo, x.hi} {
		if !math.IsInf(end, 0) {
			t.positive += max(end, 0)
			t.negative -= min(end, 0)
		}
	}
}

// peak bounds the size of any partial sum.
func (t *tally) peak() float64 { return max(t.positive, t.negative) }

// partial is the size that partial sums come to. Where signs are mixed, they stay near the root of the squares.
func (t *tally) partial() float64 {
	size := t.positive + t.negative
	if likely := math.Abs(t.positive-t.negative) + 2*math.Sqrt(t.squares); t.squares > 0 && likely < size {
		return likely
	}
	return size
}

// isExact reports whether every partial sum fits the precision, so that no order rounds at all.
func (t *tally) isExact(p *precision) bool {
	return t.grain > 52 && t.peak()*p.unit < math.Float64frombits(uint64(t.grain-52)<<52)
}

// summation bounds the error of adding n terms.
type summation struct {
	*precision
	ofPeak  float64 // holds for any order: each addition rounds a partial sum
	chained float64 // of the size of the partial sums, in chains of chainTerms and their merging
	merged  float64 // of the sum of magnitudes, for chains whose terms have one sign and whose sums cancel
	own     float64 // the oracle's own error, of the peak
}

func newSummation(p *precision, n int64) summation {
	terms := float64(n)
	return summation{
		precision: p,
		ofPeak:    compound(max(terms-1, 0), p.unit),
		chained:   compound(chainTerms+2*math.Sqrt(terms), p.unit),
		merged:    (16 + 2*math.Sqrt(terms/chainTerms)) * p.unit,
		own:       terms * ownUnit,
	}
}

// compound is the relative error of so many roundings in a row.
func compound(roundings, unit float64) float64 {
	if x := roundings * unit; x < 1 {
		return x * (1 + x) // no less than the below, and quicker
	}
	return math.Expm1(roundings * unit)
}

// bound returns the error of a tally's sum.
func (s summation) bound(t *tally) float64 {
	if t.isExact(s.precision) {
		return 0
	}
	peak, size := t.peak(), t.positive+t.negative
	err := s.ofPeak * peak
	if s.ofPeak > s.merged {
		err = min(err, s.chained*size, s.chained*t.partial()+s.merged*size)
	}
	return err + s.own*peak
}

// total returns a tally's sum, give or take an error, with the overflows that some order can meet.
func (p *precision) total(t *tally, err float64) span {
	sum := span{lo: t.lo - err, hi: t.hi + err}
	if t.wild == (span{}) && t.positive+t.negative+err <= p.largest {
		return sum
	}
	if !sum.isFinite() { // the oracle's own sum has overflowed
		sum = span{lo: -inf, hi: inf}
		if t.negative == 0 {
			sum.lo = p.largest / 2
		} else if t.positive == 0 {
			sum.hi = -p.largest / 2
		}
	}
	up, down := t.positive > 0 && !(t.positive+err <= p.largest), t.negative > 0 && !(t.negative+err <= p.largest)
	if up {
		sum.hi = inf
	}
	if down {
		sum.lo = -inf
	}
	sum.nan = up && down
	return p.overflow(sum.add(t.wild))
}
