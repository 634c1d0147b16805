package oracle

import (
	"cmp"
	"math"
	"slices"
)

// standing orders the elements of a top_k: by score, then the lower index first.
type standing struct {
	score int64 // sorts as the element's value does
	index int64
}

const nanScore = math.MaxInt64

// compare is negative if a comes before b.
func (a standing) compare(b standing) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Compare(a.index, b.index)
}

// floatScore gives both zeros the same score.
func floatScore(x float64) int64 {
	score := int64(math.Float64bits(math.Abs(x)))
	if x < 0 {
		return -score
	}
	return score
}

// scoreFloat undoes floatScore, and gives a zero the sign asked for.
func scoreFloat(score int64, zero float64) float64 {
	if score == 0 {
		return zero
	}
	return math.Copysign(math.Float64frombits(uint64(max(score, -score))), float64(score))
}

// contender is an element with the best and the worst standing that rounding allows it.
type contender struct{ best, worst standing }

// contest finds the elements of one row that may be among its first k.
type contest struct {
	k           int
	field       []contender
	bar         standing // k elements surely stand here or better
	crowded     int      // the size of the field at which it is thinned
	best, worst []standing
}

func newContest(k int) *contest {
	c := &contest{k: k}
	c.reset()
	return c
}

func (c *contest) reset() {
	c.field, c.bar, c.crowded = c.field[:0], standing{math.MinInt64, math.MaxInt64}, 2*c.k
}

// enter takes the next elements of the row, the first of which has an index.
func (c *contest) enter(b block, first int64) {
	for i, x := range b.floats {
		best, worst := floatScore(x.hi), floatScore(x.lo)
		if x.nan {
			best = nanScore
		}
		if !x.hasNumbers() {
			worst = nanScore
		}
		c.admit(best, worst, first+int64(i))
	}
	t := integersOf(b.dtype)
	for i, x := range b.ints {
		c.admit(t.order(x.hi), t.order(x.lo), first+int64(i))
	}
}

func (c *contest) admit(best, worst, index int64) {
	if (standing{best, index}).compare(c.bar) > 0 {
		return
	}
	if c.field = append(c.field, contender{standing{best, index}, standing{worst, index}}); len(c.field) >= c.crowded {
		c.thin()
	}
}

// thin drops the contenders that k others surely beat, and sorts the rest by their worst standing.
func (c *contest) thin() {
	slices.SortFunc(c.field, func(a, b contender) int { return a.worst.compare(b.worst) })
	c.bar = c.field[min(c.k, len(c.field))-1].worst
	c.field = slices.DeleteFunc(c.field, func(x contender) bool { return x.best.compare(c.bar) > 0 })
	c.crowded = 2 * len(c.field)
}

// close ends the row, and sorts the best and the worst standings of those that are left.
func (c *contest) close() {
	c.thin()
	c.best, c.worst = c.best[:0], c.worst[:0]
	for _, x := range c.field {
		c.best, c.worst = append(c.best, x.best), append(c.worst, x.worst)
	}
	slices.SortFunc(c.best, standing.compare)
}

// indices gives each slot the elements that can take it. An element's slot is at least the number
// of those that surely beat it, and at most the number of those that may.
func (c *contest) indices(into block) {
	c.close()
	t := integersOf(into.dtype)
	slots := alternatives{into, make([]bool, c.k)}
	for _, x := range c.field {
		first, _ := slices.BinarySearchFunc(c.worst, x.best, standing.compare)
		last, _ := slices.BinarySearchFunc(c.best, x.worst, standing.compare)
		if x.best != x.worst {
			last-- // it does not beat itself
		}
		index := block{ints: []intSpan{t.wrap(x.best.index)}}
		for slot := first; slot <= min(last, c.k-1); slot++ {
			slots.allow(slot, index, 0)
		}
	}
}

// values bounds each slot's value, which rises with every element's, whichever of them takes it.
func (c *contest) values(into block) {
	c.close()
	t := integersOf(into.dtype)
	for slot := range into.ints {
		into.ints[slot] = intSpan{lo: t.order(c.worst[slot].score), hi: t.order(c.best[slot].score)}
	}
	for slot := range into.floats {
		switch lo, hi := c.worst[slot].score, c.best[slot].score; {
		case lo == nanScore:
			into.floats[slot] = notANumber
		case hi == nanScore:
			into.floats[slot] = span{scoreFloat(lo, negativeZero), inf, true}
		default:
			into.floats[slot] = span{lo: scoreFloat(lo, negativeZero), hi: scoreFloat(hi, 0)}
		}
	}
}
