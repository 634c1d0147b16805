package oracle

import (
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

// extremeFold finds the maximum. It finds a minimum as the maximum of the negated terms.
type extremeFold struct {
	reduction
	best    []span // nothing, until the first term
	leaders []leader
	drifts  []drift // of the leaders; both are empty unless errors are followed
}

// leader is the term that is largest in the reference.
type leader struct {
	span
	rival   float64 // the most that any other term can be
	unknown bool    // rounding decides whether some term is finite
}

func newLeaders(n int) []leader {
	return fillWith(make([]leader, n), leader{span: nothing, rival: -inf})
}

func (f *extremeFold) sign() float64 {
	if f.kind == program.Min {
		return -1
	}
	return 1
}

func (f *extremeFold) absorb(terms block, places []int32) {
	sign := f.sign()
	for i, x := range terms.floats {
		if sign < 0 {
			x = x.neg()
		}
		best := &f.best[places[i]]
		switch {
		case *best == nothing:
			*best = x
		case f.native && (x.nan || best.nan):
			*best = best.hull(x)
		case x.hi < best.lo && x.hasNumbers() && !x.nan: // it is out of the running
			continue
		default:
			*best = best.greater(x)
		}
		if f.drifts != nil {
			f.challenge(int(places[i]), x, terms.number(i), sign)
		}
	}
}

func (f *extremeFold) challenge(place int, signed span, x number, sign float64) {
	l, d := &f.leaders[place], &f.drifts[place]
	l.unknown = l.unknown || !x.isKnown()
	if l.span != nothing && sign*x.mid <= sign*d.mid {
		l.rival = max(l.rival, signed.hi)
		return
	}
	l.span, l.rival, *d = signed, max(l.rival, l.hi), drift{mid: x.mid}
	d.add(1, x.trials)
}

func (f *extremeFold) release() { driftPool.put(f.drifts) }

func (f *extremeFold) clone() fold {
	return &extremeFold{f.reduction, slices.Clone(f.best), slices.Clone(f.leaders), slices.Clone(f.drifts)}
}

func (f *extremeFold) soFar(into block, _ int64, n *noise) {
	for i, best := range f.best {
		if best == nothing {
			best = point(-inf)
		}
		if f.kind == program.Min {
			best = best.neg()
		}
		switch into.floats[i] = best; {
		case n == nil || !best.isOpen():
		case f.leaders[i].unknown:
			n.guess(&into, i)
		default:
			into.drifts[i] = f.drifts[i]
			n.rivalled(&into.drifts[i], f.leaders[i].rival-f.leaders[i].lo)
		}
	}
}
