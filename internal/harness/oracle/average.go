package oracle

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

// scaledFold multiplies float terms by a power of two, so that a mean's sum does not overflow.
type scaledFold struct {
	fold
	share float64
	noise *noise
}

func (f scaledFold) absorb(terms block, places []int32) {
	scaled := newBlock(terms.dtype, terms.axes, terms.len())
	defer scaled.release()
	p := precisions[terms.dtype]
	for i, x := range terms.floats {
		scaled.floats[i] = span{x.lo * f.share, x.hi * f.share, x.nan}
		// Only a subnormal rounds.
		if least := min(math.Abs(x.lo), math.Abs(x.hi)); (x.lo != 0 || x.hi != 0) && least*f.share < p.normal {
			scaled.floats[i] = scaled.floats[i].widen(0, p.tiny)
			if f.noise != nil && x.isFinite() {
				f.noise.guess(&scaled, i)
			}
		} else if d := terms.driftOf(i); d != nil {
			scaled.start(i, d.mid*f.share).add(f.share, &d.trials)
		}
	}
	f.fold.absorb(scaled, places)
}

// divide divides a block of floats by a count, which is scaled as its terms were.
func (n *noise) divide(b block, count int64, share float64) (block, error) {
	divisor := precisions[b.dtype].mayRound(point(float64(count)))
	divisors := newBlock(b.dtype, b.axes, b.len())
	fillWith(divisors.floats, span{lo: divisor.lo * share, hi: divisor.hi * share})
	n.guessAll(&divisors)
	return n.apply(program.FnQuo, b, divisors)
}

// int128 is a two's complement integer.
type int128 struct{ high, low uint64 }

func (a int128) plus(x int64, unsigned bool) int128 {
	low, carry := bits.Add64(a.low, uint64(x), 0)
	if !unsigned {
		a.high += uint64(x >> 63)
	}
	return int128{a.high + carry, low}
}

// over returns the bits of a truncated quotient that fits in 64 of them.
func (a int128) over(n int64) int64 {
	if int64(a.high) < 0 {
		return -int128{^a.high, ^a.low}.plus(1, true).over(n)
	}
	quotient, _ := bits.Div64(a.high, a.low, uint64(n))
	return int64(quotient)
}

type wideSpan struct{ lo, hi int128 }

// averageFold is the average of integers, truncated toward zero.
type averageFold struct {
	reduction
	sums []wideSpan
}

func (f *averageFold) absorb(terms block, places []int32) {
	unsigned := f.dtype.IsUnsigned()
	for i, x := range terms.ints {
		sum := &f.sums[places[i]]
		sum.lo, sum.hi = sum.lo.plus(x.lo, unsigned), sum.hi.plus(x.hi, unsigned)
	}
}

func (f *averageFold) release()    {}
func (f *averageFold) clone() fold { return &averageFold{f.reduction, slices.Clone(f.sums)} }

func (f *averageFold) soFar(into block, n int64, _ *noise) {
	t := integersOf(f.dtype)
	for i, sum := range f.sums {
		if f.native {
			sum = t.wrapped(sum)
		}
		into.ints[i] = intSpan{lo: sum.lo.over(n), hi: sum.hi.over(n)}
	}
}

// wrapped returns what is left of a sum in the dtype. A range that wraps in the middle may be anything.
func (t integers) wrapped(sum wideSpan) wideSpan {
	extend := func(x int64) int128 { return int128{}.plus(x, t.unsigned) }
	lo := t.wrap(int64(sum.lo.low)).lo
	width, borrow := bits.Sub64(sum.hi.low, sum.lo.low, 0)
	if sum.hi.high-sum.lo.high != borrow || width > uint64(t.all.hi-lo) {
		return wideSpan{extend(t.all.lo), extend(t.all.hi)}
	}
	return wideSpan{extend(lo), extend(lo + int64(width))}
}
