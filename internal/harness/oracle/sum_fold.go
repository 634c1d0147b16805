package oracle

import (
	"math"
	"slices"
)

// sumFold adds floats.
type sumFold struct {
	*precision
	tallies []tally
	drifts  []drift  // nil unless errors are followed
	hops    []hops   // nil unless it rounds to 16 bits at every term
	echoes  []echo   // nil unless the sum is a scan's
	masses  []masses // nil unless it is long, in f32, and no scan's
}

// echo counts the terms that equal the one before. A scan may add all its terms in one chain, where such terms
// round the same way every time.
type echo struct{ last, count float64 }

func (f *sumFold) absorb(terms block, places []int32) {
	for i, x := range terms.floats {
		f.tallies[places[i]].add(x)
	}
	for i := 0; f.hops != nil && i < len(places); i++ {
		h, sum := &f.hops[places[i]], f.tallies[places[i]].lo
		h.largest, h.lowest, h.highest = max(h.largest, terms.floats[i].magnitude()), min(h.lowest, sum), max(h.highest, sum)
	}
	for i := 0; f.echoes != nil && i < len(places); i++ {
		e, x := &f.echoes[places[i]], terms.floats[i].lo
		if x == e.last && x != 0 {
			e.count++
		}
		e.last = x
	}
	for i := 0; f.masses != nil && i < len(places); i++ {
		size := math.Abs(terms.floats[i].lo)
		f.masses[places[i]][exponentOf(size)] += size
	}
	if f.drifts == nil {
		return
	}
	for i, place := range places {
		x := terms.number(i)
		f.drifts[place].mid += x.mid
		f.drifts[place].add(1, x.trials)
	}
}

func (f *sumFold) soFar(into block, terms int64, n *noise) {
	s := newSummation(f.precision, terms)
	for i := range f.tallies {
		if f.echoes != nil {
			s.chained = compound(chainTerms+2*math.Sqrt(float64(terms))+f.echoes[i].count, f.unit)
		}
		err := s.bound(&f.tallies[i])
		if f.hops != nil && err > 0 && f.tallies[i].wild == (span{}) {
			err = min(err, f.hops[i].bound(&f.tallies[i], f.precision, float64(terms)))
		}
		if f.masses != nil && err > 0 {
			err += f.masses[i].absorbed(f.tallies[i].partial())
		}
		if into.floats[i] = s.total(&f.tallies[i], err); n == nil || !into.floats[i].isOpen() {
			continue
		}
		d := into.start(i, f.drifts[i].mid)
		d.trials = f.drifts[i].trials
		n.own(d, err/min(float64(terms), 4))
		into.narrow(i)
	}
}

func (f *sumFold) clone() fold {
	return &sumFold{f.precision, slices.Clone(f.tallies), slices.Clone(f.drifts), slices.Clone(f.hops), slices.Clone(f.echoes), slices.Clone(f.masses)}
}

func (f *sumFold) release() {
	tallyPool.put(f.tallies)
	driftPool.put(f.drifts)
}

// hops holds the largest term of a sum over ranks, and its range as it runs from rank to rank.
type hops struct{ largest, lowest, highest float64 }

// bound lets roundings lean one way as far as the terms do, or as one term can absorb the others. The rest are random.
func (h hops) bound(t *tally, p *precision, terms float64) float64 {
	sum := t.positive - t.negative
	leaning := sum*sum/(t.positive+t.negative) + h.largest
	return compound(terms, p.unit)*leaning + math.Sqrt(terms)*p.unit*(math.Sqrt(t.squares)+1.5*(h.highest-h.lowest))
}

// mostAbsorbed is the share of a sum that a chain may lose in terms too small to change it. One that loses more is wrong.
const mostAbsorbed = 0x1p-10

// masses adds up the sizes of a long f32 sum's terms, by their exponents.
type masses [256]float64

func exponentOf(x float64) uint8 { return uint8(math.Float32bits(float32(x)) >> 23) }

// absorbed returns what one chain can lose, once it has come to some size.
func (m *masses) absorbed(size float64) (lost float64) {
	const digits = 24
	for _, mass := range m[:max(int(exponentOf(size))-digits, 0)] {
		lost += mass
	}
	return min(lost, mostAbsorbed*size)
}
