package oracle

import (
	"slices"

	"github.com/cclgen/cclgen/runtime/program"
)

// fold reduces terms into the elements of a block, in whatever order a kernel may choose.
type fold interface {
	// absorb takes terms of the fold's dtype; term i belongs to the element at places[i].
	absorb(terms block, places []int32)
	// finish stores the results.
	finish(into block)
	// soFar stores the results of the n terms absorbed until now, and leaves the fold open.
	soFar(into block, n int64)
	// clone returns a fold that goes on from the same terms.
	clone() fold
}

// reduction describes a fold.
type reduction struct {
	kind   program.Reduction // Mean and Avg of floats are sums here; their callers scale them
	dtype  program.DType     // what the kernel computes in
	terms  int64             // for each element, at most
	native bool              // the vendor's own rules: an extreme may lose a NaN, and the sum of an average may wrap
}

// start returns a fold of n elements.
func (r reduction) start(n int) fold {
	p := precisions[r.dtype]
	switch {
	case !r.dtype.IsFloat() && r.kind == program.Avg:
		return &averageFold{r, make([]wideSpan, n)}
	case !r.dtype.IsFloat():
		return newIntFold(r, n)
	case r.kind == program.Prod:
		return &productFold{p, r.terms, fillWith(make([]product, n), product{point(1), 1, 1})}
	case r.kind == program.Max || r.kind == program.Min:
		return &extremeFold{r, fillWith(make([]span, n), nothing)}
	}
	return &sumFold{newSummation(p, r.terms), newTallies(n)}
}

// result ends a fold over the axes of r.
func result(f fold, dtype program.DType, axes []string, r region) block {
	b := newBlock(dtype, axes, int(r.count(axes)))
	f.finish(b)
	return b
}

type sumFold struct {
	summation
	tallies []tally
}

func (f *sumFold) absorb(terms block, places []int32) {
	for i, x := range terms.floats {
		f.tallies[places[i]].add(x)
	}
}

func (f *sumFold) finish(into block) {
	for i := range f.tallies {
		into.floats[i] = f.result(&f.tallies[i])
	}
	tallyPool.put(f.tallies)
}

// soFar assumes nothing of the order: a scan may add all its terms in one chain.
func (f *sumFold) soFar(into block, n int64) {
	s := anyOrder(f.precision, n)
	for i := range f.tallies {
		into.floats[i] = s.result(&f.tallies[i])
	}
}

func (f *sumFold) clone() fold { return &sumFold{f.summation, slices.Clone(f.tallies)} }

type productFold struct {
	*precision
	terms    int64
	products []product
}

type product struct {
	value           span
	highest, lowest float64 // the extreme sizes that a partial product can have
}

func (f *productFold) absorb(terms block, places []int32) {
	for i, x := range terms.floats {
		p := &f.products[places[i]]
		p.value = p.value.mul(x)
		if size := x.abs(); size.hasNumbers() {
			p.highest *= max(size.hi, 1)
			p.lowest *= min(size.lo, 1)
		}
	}
}

func (f *productFold) finish(into block) { f.soFar(into, f.terms) }
func (f *productFold) clone() fold {
	return &productFold{f.precision, f.terms, slices.Clone(f.products)}
}

func (f *productFold) soFar(into block, n int64) {
	terms := float64(n)
	err := compound(terms, f.unit+2*ownUnit)
	for i, p := range f.products {
		overflows, underflows := p.highest*(1+err) > f.largest, p.lowest < f.normal*(1+err)
		value := p.value.widen(err, 0)
		switch {
		case overflows && underflows:
			value = anything
		case underflows:
			value = value.widen(0, terms*f.tiny*p.highest)
		case overflows:
			value = value.hull(value.mul(point(inf)))
		}
		into.floats[i] = f.overflow(value)
	}
}

// extremeFold finds the maximum. It finds a minimum as the maximum of the negated terms.
type extremeFold struct {
	reduction
	best []span // nothing, until the first term
}

func (f *extremeFold) absorb(terms block, places []int32) {
	negate := f.kind == program.Min
	for i, x := range terms.floats {
		if negate {
			x = x.neg()
		}
		best := &f.best[places[i]]
		switch {
		case *best == nothing:
			*best = x
		case f.native && (x.nan || best.nan):
			*best = best.hull(x)
		default:
			*best = best.greater(x)
		}
	}
}

func (f *extremeFold) finish(into block) { f.soFar(into, f.terms) }
func (f *extremeFold) clone() fold       { return &extremeFold{f.reduction, slices.Clone(f.best)} }

func (f *extremeFold) soFar(into block, _ int64) {
	for i, best := range f.best {
		if best == nothing {
			best = point(-inf)
		}
		if f.kind == program.Min {
			best = best.neg()
		}
		into.floats[i] = best
	}
}

type intFold struct {
	integers
	step   func(integers, intSpan, intSpan) intSpan
	values []intSpan
}

func newIntFold(r reduction, n int) *intFold {
	t := integersOf(r.dtype)
	step, identity := integers.add, int64(0)
	switch r.kind {
	case program.Prod:
		step, identity = integers.mul, 1
	case program.Max:
		step, identity = integers.greater, t.all.lo
	case program.Min:
		step, identity = integers.lesser, t.all.hi
	case program.Any:
		step = integers.greater
	case program.All:
		step, identity = integers.lesser, 1
	}
	return &intFold{t, step, fillWith(make([]intSpan, n), intSpan{lo: identity, hi: identity})}
}

func (f *intFold) absorb(terms block, places []int32) {
	for i, x := range terms.ints {
		f.values[places[i]] = f.each(f.step, f.values[places[i]], x)
	}
}

func (f *intFold) finish(into block)         { copy(into.ints, f.values) }
func (f *intFold) soFar(into block, _ int64) { f.finish(into) }
func (f *intFold) clone() fold               { return &intFold{f.integers, f.step, slices.Clone(f.values)} }
