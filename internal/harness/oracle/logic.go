package oracle

import (
	"cmp"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

// outcomes is the set of ways in which two values may compare.
type outcomes uint8

const (
	below outcomes = 1 << iota
	equal
	above
	unordered
)

// comparisons holds the outcomes that make each comparison true.
var comparisons = map[program.Fn]outcomes{
	program.FnLess: below,
	program.FnLeq:  below | equal,
	program.FnMore: above,
	program.FnGeq:  above | equal,
	program.FnEq:   equal,
	program.FnNeq:  below | above | unordered,
}

func compareRanges[T cmp.Ordered](aLo, aHi, bLo, bHi T) (possible outcomes) {
	if aLo < bHi {
		possible |= below
	}
	if aHi > bLo {
		possible |= above
	}
	if aLo <= bHi && bLo <= aHi {
		possible |= equal
	}
	return possible
}

func (a span) compare(b span) (possible outcomes) {
	if a.nan || b.nan {
		possible = unordered
	}
	if a.hasNumbers() && b.hasNumbers() {
		possible |= compareRanges(a.lo, a.hi, b.lo, b.hi)
	}
	return possible
}

// truth is 1, 0, or both where the choice is open.
func (possible outcomes) truth(wanted outcomes) (t intSpan) {
	if possible&wanted != 0 {
		t.hi = 1
	}
	if possible&^wanted == 0 {
		t.lo = 1
	}
	return t
}

// compareBlocks compares two blocks of one dtype and shape.
func compareBlocks(wanted outcomes, a, b block) block {
	result := newBlock(program.I32, a.axes, a.len())
	for i, x := range a.floats {
		result.ints[i] = x.compare(b.floats[i]).truth(wanted)
	}
	t := integersOf(a.dtype)
	compare := func(t integers, x, y intSpan) intSpan {
		return compareRanges(t.order(x.lo), t.order(x.hi), t.order(y.lo), t.order(y.hi)).truth(wanted)
	}
	for i, x := range a.ints {
		if y := b.ints[i]; x.only == nil && y.only == nil {
			result.ints[i] = compareRanges(t.order(x.lo), t.order(x.hi), t.order(y.lo), t.order(y.hi)).truth(wanted)
		} else {
			result.ints[i] = t.each(compare, x, y)
		}
	}
	a.release()
	b.release()
	return result
}

// compareWithZero applies a comparison whose right side is zero.
func compareWithZero(fn program.Fn, a block) block {
	return compareBlocks(comparisons[fn], a, zeroBlock(a.dtype, a.axes, a.len()))
}

func isTrue(a block) block {
	if a.dtype == program.I32 && !slices.ContainsFunc(a.ints, func(x intSpan) bool { return uint64(x.lo|x.hi) > 1 }) {
		return a
	}
	return compareWithZero(program.FnNeq, a)
}

// choose is where(condition, a, b). An open condition allows both sides.
func choose(condition, a, b block) block {
	condition, a = isTrue(condition), a.writable()
	t := integersOf(a.dtype)
	for i, c := range condition.ints {
		switch {
		case c.lo == 1:
		case a.floats == nil && c.hi == 0:
			a.ints[i] = b.ints[i]
		case a.floats == nil:
			a.ints[i] = t.either(a.ints[i], b.ints[i])
		case c.hi == 0:
			a.floats[i] = b.floats[i]
		default:
			a.floats[i] = a.floats[i].hull(b.floats[i])
		}
	}
	condition.release()
	b.release()
	return a
}
