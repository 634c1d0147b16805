package oracle

import (
	"cmp"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

// maxChoices is the most outcomes of an open choice that are followed one by one. Of more, only
// the least and the greatest are kept.
const maxChoices = 64

// choices appends the values that a allows, or none if they are more than maxChoices.
func (a intSpan) choices(to []int64) []int64 {
	if a.only != nil {
		return append(to, *a.only...)
	}
	if width := uint64(a.hi - a.lo); width < maxChoices {
		for i := range int64(width) + 1 {
			to = append(to, a.lo+i)
		}
	}
	return to
}

func (t integers) allows(a intSpan, x int64) bool {
	return t.contains(a, x) && (a.only == nil || slices.Contains(*a.only, x))
}

// oneOf returns the span of one value or more, and keeps the slice.
func (t integers) oneOf(values []int64) intSpan {
	slices.SortFunc(values, func(x, y int64) int { return cmp.Compare(t.order(x), t.order(y)) })
	values = slices.Compact(values)
	a := intSpan{lo: values[0], hi: values[len(values)-1]}
	if len(values) <= maxChoices && uint64(a.hi-a.lo) >= uint64(len(values)) {
		a.only = &values
	}
	return a
}

// either allows what a or b does.
func (t integers) either(a, b intSpan) intSpan {
	if a == b {
		return a
	}
	if left, right := a.choices(nil), b.choices(nil); left != nil && right != nil {
		return t.oneOf(append(left, right...))
	}
	return t.hull(a, b)
}

// each applies a function to every pair of choices, so that the gaps between them survive it.
func (t integers) each(f func(integers, intSpan, intSpan) intSpan, a, b intSpan) intSpan {
	if a.only == nil && b.only == nil {
		return f(t, a, b)
	}
	left, right := a.choices(nil), b.choices(nil)
	if pairs := len(left) * len(right); pairs == 0 || pairs > maxChoices {
		return f(t, a, b)
	}
	var results []int64
	for _, x := range left {
		for _, y := range right {
			results = append(results, f(t, exactly(x), exactly(y)).lo)
		}
	}
	return t.oneOf(results)
}

func (t integers) eachUnary(f func(integers, intSpan) intSpan, a intSpan) intSpan {
	return t.each(func(t integers, x, _ intSpan) intSpan { return f(t, x) }, a, intSpan{})
}

// openBlock returns a block whose elements may be anything.
func (n *noise) openBlock(dtype program.DType, axes []string, size int) block {
	b := newBlock(dtype, axes, size)
	fillWith(b.floats, anything)
	fillWith(b.ints, integersOf(dtype).all)
	n.guessAll(&b)
	return b
}

// alternatives builds a block whose elements each get one outcome or more.
type alternatives struct {
	block
	set   []bool
	noise *noise
}

func (n *noise) newAlternatives(dtype program.DType, axes []string, size int) alternatives {
	return alternatives{newBlock(dtype, axes, size), make([]bool, size), n}
}

// allow adds element i of a block to the outcomes at a place. The elements that one choice decides share its key.
func (a *alternatives) allow(place int, from *block, i int, choice uint64) {
	if !a.set[place] {
		a.set[place] = true
		if a.floats != nil {
			a.floats[place] = from.floats[i]
		} else {
			a.ints[place] = from.ints[i]
		}
		if from.drifts != nil {
			a.track()
			a.drifts[place] = from.drifts[i]
		}
		return
	}
	before, other := a.number(place), from.number(i)
	if a.floats != nil {
		a.floats[place] = a.floats[place].hull(from.floats[i])
	} else {
		a.ints[place] = integersOf(a.dtype).either(a.ints[place], from.ints[i])
	}
	if a.noise == nil || !a.bounds(place).isOpen() {
		return
	}
	if before.trials == nil {
		a.start(place, before.mid)
	}
	d := &a.drifts[place]
	a.noise.shared(d, other.mid-before.mid, scramble(choice))
	a.noise.stir(d, min(other.spread(), other.radius()), other.mid)
}
