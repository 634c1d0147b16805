package oracle

import (
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

// fold reduces terms into the elements of a block, in whatever order a kernel may choose.
type fold interface {
	// absorb takes terms of the fold's dtype; term i belongs to the element at places[i].
	absorb(terms block, places []int32)
	// soFar stores the results of so many terms, which are those absorbed until now. With noise, a block of
	// floats has room for drifts, and gets them.
	soFar(into block, terms int64, n *noise)
	// release ends the fold.
	release()
	// clone returns a fold that goes on from the same terms.
	clone() fold
}

// reduction describes a fold.
type reduction struct {
	kind   program.Reduction // Mean and Avg of floats are sums here; their callers scale them
	dtype  program.DType     // what the kernel computes in
	native bool              // the vendor's own rules: an extreme may lose a NaN, and the sum of an average may wrap
	scans  bool
	terms  int64 // for each element, where they may be many
}

// start returns a fold of n elements.
func (r reduction) start(n int, follows bool) fold {
	p := precisions[r.dtype]
	var drifts []drift
	if follows && p != nil {
		drifts = fillWith(driftPool.get(n), drift{})
	}
	switch {
	case !r.dtype.IsFloat() && r.kind == program.Avg:
		return &averageFold{r, make([]wideSpan, n)}
	case !r.dtype.IsFloat():
		return newIntFold(r, n)
	case r.kind == program.Prod:
		return &productFold{p, fillWith(make([]product, n), product{point(1), 1, 1})}
	case r.kind == program.Max || r.kind == program.Min:
		return &extremeFold{r, fillWith(make([]span, n), nothing), newLeaders(len(drifts)), drifts}
	}
	f := &sumFold{precision: p, tallies: newTallies(n), drifts: drifts}
	switch {
	case r.scans:
		f.model = make(echoes, n)
	case r.dtype.IsHalf():
		f.model = make(hops, n)
	case r.terms > chainTerms && r.dtype == program.F32:
		f.model = make(masses, n)
	}
	return f
}

// startFold returns a fold of the elements of r over the axes.
func (e evaluator) startFold(kind reduction, axes []string, r region) fold {
	return kind.start(int(r.count(axes)), e.noise != nil)
}

// newResults returns a block for a fold's results.
func (e evaluator) newResults(dtype program.DType, axes []string, r region) block {
	b := newBlock(dtype, axes, int(r.count(axes)))
	if e.noise != nil && dtype.IsFloat() {
		b.track()
	}
	return b
}

// result ends a fold of so many terms over the axes of r.
func (e evaluator) result(f fold, terms int64, dtype program.DType, axes []string, r region) block {
	defer f.release()
	b := e.newResults(dtype, axes, r)
	f.soFar(b, terms, e.noise)
	if !dtype.IsFloat() {
		e.guessAll(&b)
	}
	return b
}

type productFold struct {
	*precision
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

func (f *productFold) release()    {}
func (f *productFold) clone() fold { return &productFold{f.precision, slices.Clone(f.products)} }

func (f *productFold) soFar(into block, count int64, n *noise) {
	terms := float64(count)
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
	n.guessAll(&into)
}

type intFold struct {
	integers
	step   func(integers, intSpan, intSpan) intSpan
	values []intSpan

	idempotent bool // a term that equals the value changes nothing
}

func newIntFold(r reduction, n int) *intFold {
	t := integersOf(r.dtype)
	step, identity := integers.add, int64(0)
	switch r.kind {
	case program.Sum, program.Mean, program.Avg:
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
	return &intFold{t, step, fillWith(make([]intSpan, n), exactly(identity)), r.kind != program.Sum && r.kind != program.Prod}
}

func (f *intFold) absorb(terms block, places []int32) {
	for i, x := range terms.ints {
		if value := &f.values[places[i]]; !f.idempotent || x != *value {
			*value = f.each(f.step, *value, x)
		}
	}
}

func (f *intFold) soFar(into block, _ int64, _ *noise) { copy(into.ints, f.values) }
func (f *intFold) release()                            {}
func (f *intFold) clone() fold {
	return &intFold{f.integers, f.step, slices.Clone(f.values), f.idempotent}
}
