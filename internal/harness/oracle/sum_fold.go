package oracle

import (
	"math"
	"slices"
)

// sumFold adds floats.
type sumFold struct {
	*precision
	tallies []tally
	drifts  []drift    // nil unless errors are followed
	model   errorModel // nil where the tallies alone bound the error
}

// errorModel bounds a special kind of sum, from what it keeps of the terms of each element.
type errorModel interface {
	// absorb follows the addition of each term to the tally at its place.
	absorb(tallies []tally, terms []span, places []int32)
	bound(i int, t *tally, s summation, terms float64) float64
	clone() errorModel
}

func (f *sumFold) absorb(terms block, places []int32) {
	for i, x := range terms.floats {
		f.tallies[places[i]].add(x)
	}
	if f.model != nil {
		f.model.absorb(f.tallies, terms.floats, places)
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
		var err float64
		if f.model != nil {
			err = f.model.bound(i, &f.tallies[i], s, float64(terms))
		} else {
			err = s.bound(&f.tallies[i])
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
	c := &sumFold{f.precision, slices.Clone(f.tallies), slices.Clone(f.drifts), nil}
	if f.model != nil {
		c.model = f.model.clone()
	}
	return c
}

func (f *sumFold) release() {
	tallyPool.put(f.tallies)
	driftPool.put(f.drifts)
}

// echoes counts the terms of a scan that equal the one before. A scan may add all its terms in one chain, where
// such terms round the same way every time.
type echoes []struct{ last, count float64 }

func (m echoes) clone() errorModel { return slices.Clone(m) }

func (m echoes) absorb(_ []tally, terms []span, places []int32) {
	for i, place := range places {
		e, x := &m[place], terms[i].lo
		if x == e.last && x != 0 {
			e.count++
		}
		e.last = x
	}
}

func (m echoes) bound(i int, t *tally, s summation, terms float64) float64 {
	s.chained = compound(chainTerms+2*math.Sqrt(terms)+m[i].count, s.unit)
	return s.bound(t)
}

// hops is for a sum that rounds to 16 bits on each rank. It holds the largest term, and the range that the sum runs through.
type hops []struct{ largest, lowest, highest float64 }

func (m hops) clone() errorModel { return slices.Clone(m) }

func (m hops) absorb(tallies []tally, terms []span, places []int32) {
	for i, place := range places {
		h, sum := &m[place], tallies[place].lo
		h.largest, h.lowest, h.highest = max(h.largest, terms[i].magnitude()), min(h.lowest, sum), max(h.highest, sum)
	}
}

// bound lets roundings lean one way as far as the terms do, or as one term can absorb the others. The rest are random.
func (m hops) bound(i int, t *tally, s summation, terms float64) float64 {
	err := s.bound(t)
	if !(err > 0) || t.wild != (span{}) {
		return err
	}
	h, sum := m[i], t.positive-t.negative
	leaning := sum*sum/(t.positive+t.negative) + h.largest
	return min(err, compound(terms, s.unit)*leaning+math.Sqrt(terms)*s.unit*(math.Sqrt(t.squares)+1.5*(h.highest-h.lowest)))
}

// mostAbsorbed is the share of a sum that a chain may lose in terms too small to change it. One that loses more is wrong.
const mostAbsorbed = 0x1p-10

// masses adds up the sizes of a long f32 sum's terms, by their exponents.
type masses [][256]float64

func exponentOf(x float64) uint8 { return uint8(math.Float32bits(float32(x)) >> 23) }

func (m masses) clone() errorModel { return slices.Clone(m) }

func (m masses) absorb(_ []tally, terms []span, places []int32) {
	for i, place := range places {
		size := math.Abs(terms[i].lo)
		m[place][exponentOf(size)] += size
	}
}

// bound adds the terms that are too small to change a chain.
func (m masses) bound(i int, t *tally, s summation, _ float64) float64 {
	const digits = 24
	err, size, lost := s.bound(t), t.partial(), 0.0
	if !(err > 0) {
		return err
	}
	for _, mass := range m[i][:max(int(exponentOf(size))-digits, 0)] {
		lost += mass
	}
	return err + min(lost, mostAbsorbed*size)
}
