package oracle

import "math"

// span is the set of floats that a correct kernel may hold: lo to hi, infinities included, and
// NaN too if nan is set. A sure NaN has lo above hi. Zeros keep their signs, with -0 below +0.
type span struct {
	lo, hi float64
	nan    bool
}

var (
	inf          = math.Inf(1)
	negativeZero = math.Copysign(0, -1)

	notANumber = span{inf, -inf, true}
	anything   = span{-inf, inf, true}
	nothing    = span{inf, -inf, false} // where a hull starts
)

func point(x float64) span {
	if math.IsNaN(x) {
		return notANumber
	}
	return span{lo: x, hi: x}
}

func (a span) hasNumbers() bool        { return a.lo <= a.hi }
func (a span) contains(x float64) bool { return a.lo <= x && x <= a.hi }
func (a span) hasInfinity() bool       { return a.hasNumbers() && (a.lo == -inf || a.hi == inf) }
func (a span) isFinite() bool          { return !a.nan && a.lo >= -math.MaxFloat64 && a.hi <= math.MaxFloat64 }
func (a span) magnitude() float64      { return max(-a.lo, a.hi) }

// allows takes a single number, or NaN.
func (a span) allows(x span) bool { return x.nan && a.nan || !x.nan && a.contains(x.lo) }

// isOpen reports whether a span holds several numbers, and nothing else.
func (a span) isOpen() bool { return a.lo < a.hi && a.isFinite() }

// centre returns the middle of a finite span, and its distance from the ends.
func (a span) centre() (middle, radius float64) {
	radius = a.hi/2 - a.lo/2
	return a.lo + radius, radius
}

func (a span) hull(b span) span { return span{min(a.lo, b.lo), max(a.hi, b.hi), a.nan || b.nan} }
func (a span) neg() span        { return span{-a.hi, -a.lo, a.nan} }

// widen moves each finite end outwards by a share of itself and by a fixed amount.
func (a span) widen(relative, absolute float64) span {
	if size := math.Abs(a.lo); size <= math.MaxFloat64 {
		a.lo -= size*relative + absolute
	}
	if size := math.Abs(a.hi); size <= math.MaxFloat64 {
		a.hi += size*relative + absolute
	}
	return a
}

// The arithmetic below is that of float64, with no allowance for rounding: see precision.

func (a span) add(b span) span {
	sum := span{a.lo + b.lo, a.hi + b.hi, false}
	if a.isFinite() && b.isFinite() {
		return sum
	}
	if !a.hasNumbers() || !b.hasNumbers() {
		return notANumber
	}
	sum.nan = a.nan || b.nan || a.lo == -inf && b.hi == inf || a.hi == inf && b.lo == -inf
	if math.IsNaN(sum.lo) {
		sum.lo = inf
	}
	if math.IsNaN(sum.hi) {
		sum.hi = -inf
	}
	return sum
}

func (a span) mul(b span) span {
	if a.isFinite() && b.isFinite() {
		p, q := a.lo*b.lo, a.hi*b.hi
		if b.lo == b.hi {
			return span{lo: min(p, q), hi: max(p, q)}
		}
		r, s := a.lo*b.hi, a.hi*b.lo
		return span{lo: min(p, q, r, s), hi: max(p, q, r, s)}
	}
	if !a.hasNumbers() || !b.hasNumbers() {
		return notANumber
	}
	product := point(a.lo * b.lo).hull(point(a.lo * b.hi)).hull(point(a.hi * b.lo)).hull(point(a.hi * b.hi))
	product.nan = a.nan || b.nan
	for _, pair := range [][2]span{{a, b}, {b, a}} {
		if zero, other := pair[0], pair[1]; zero.contains(0) && other.hasInfinity() {
			product.nan = true
			if other.lo < other.hi {
				product = product.hull(span{lo: negativeZero})
			}
		}
	}
	return product
}

func (a span) quo(b span) span {
	switch {
	case !a.hasNumbers() || !b.hasNumbers():
		return notANumber
	case math.Signbit(b.lo) != math.Signbit(b.hi):
		return a.mul(span{-inf, inf, b.nan})
	}
	p, q, r, s := a.lo/b.lo, a.hi/b.hi, a.lo/b.hi, a.hi/b.lo
	if a.isFinite() && b.isFinite() && !b.contains(0) {
		return span{lo: min(p, q, r, s), hi: max(p, q, r, s)}
	}
	quotient := point(p).hull(point(q)).hull(point(r)).hull(point(s))
	quotient.nan = quotient.nan || a.nan || b.nan || a.contains(0) && b.contains(0)
	if b.hasInfinity() && a.lo < a.hi {
		quotient = quotient.hull(span{lo: negativeZero})
	}
	return quotient
}

func (a span) abs() span {
	switch {
	case !a.hasNumbers():
		return a
	case a.contains(0):
		return span{0, math.Abs(a.magnitude()), a.nan}
	case a.hi < 0:
		return a.neg()
	}
	return a
}

// greater is a maximum that passes NaN on. Of two zeros it may give either.
func (a span) greater(b span) span {
	if !a.hasNumbers() || !b.hasNumbers() {
		return notANumber
	}
	result := span{max(a.lo, b.lo), max(a.hi, b.hi), a.nan || b.nan}
	if result.lo == 0 && a.contains(0) && b.contains(0) {
		result.lo = math.Copysign(0, min(a.lo, b.lo))
	}
	return result
}

func (a span) lesser(b span) span { return a.neg().greater(b.neg()).neg() }

// through applies a function that never decreases and gives no NaN.
func (a span) through(f func(float64) float64) span {
	switch {
	case !a.hasNumbers():
		return a
	case math.Float64bits(a.lo) == math.Float64bits(a.hi):
		y := f(a.lo)
		return span{y, y, a.nan}
	}
	lo, hi := f(a.lo), f(a.hi)
	return span{min(lo, hi), max(lo, hi), a.nan} // the library's own rounding can swap close ends
}

// notNegative keeps what a root or a logarithm is defined for, and turns the rest into NaN.
func (a span) notNegative() span {
	switch {
	case a.hi < 0:
		return notANumber
	case a.lo < 0:
		return span{negativeZero, a.hi, true}
	}
	return a
}
