package oracle

import (
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

const (
	carryElements = 2    // the room of one lane of a fold beyond that of an element, in spans
	strideTerms   = 1024 // of all lanes, between two carries
	mostCarries   = 2048 // along one axis, so that they stay in the cache
)

func init() {
	operations[program.OpScan] = operation{evaluate: evaluateScan, work: scanWork, summarises: true}
}

// lanes is the scans that run through a region. What they carry past some coordinates is kept in
// the cache, so that no region starts again from the first term.
type lanes struct {
	evaluator
	id    program.ValueID
	r     region
	batch []string // the axes along which lanes are apart
	n     int
}

func evaluateScan(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	along, batch, dtype := r.along(v.Axis), without(v.Type.Axes, v.Axis), foldType(v)
	l := lanes{e, id, r, batch, int(r.count(batch))}
	f, err := l.carry(along.start)
	if err != nil {
		return block{}, err
	}
	terms, err := e.terms(v, dtype, r)
	if err != nil {
		return block{}, err
	}
	terms = terms.arrange(r, slices.Concat([]string{v.Axis}, batch))
	defer terms.release()
	places := r.places(batch, r.layout(batch))
	defer placePool.put(places)

	f = f.clone()
	b := e.newResults(dtype, terms.axes, r)
	for i := range int(along.n) {
		into, before := b.part(i*l.n, l.n), along.start+int64(i)
		if v.Exclusive {
			f.soFar(into, before, e.noise)
		}
		f.absorb(terms.part(i*l.n, l.n), places)
		if !v.Exclusive {
			f.soFar(into, before+1, e.noise)
		}
	}
	if !dtype.IsFloat() {
		e.guessAll(&b)
	}
	// The next region tends to start where this one ends.
	_, err = l.keep(along.end(), func() (fold, error) { return f, nil })
	return b, err
}

func (l lanes) key(at int64) string {
	v := l.value(l.id)
	return l.cacheKey("carry", l.id, v.Type, v.Type.Axes, l.r.with(v.Axis, 0, at))
}

// keep returns the shared fold of the terms before a coordinate, computing it if need be.
func (l lanes) keep(at int64, compute func() (fold, error)) (fold, error) {
	kept, err := l.cache.get(l.ctx, l.key(at), func() (any, int64, error) {
		f, err := compute()
		return f, int64(l.n) * (carryElements*spanBytes + l.elementBytes()), err
	})
	if err != nil {
		return nil, err
	}
	return kept.(fold), nil
}

// carry returns the shared fold of the terms before a coordinate. It goes on from the nearest one
// that is kept, and keeps one at each stride on its way.
func (l lanes) carry(end int64) (fold, error) {
	v := l.value(l.id)
	stride := max(16, int64(strideTerms/l.n), l.binding.Sizes[v.Axis]/mostCarries)
	var f fold
	at := end
	for ; at > 0; at = (at - 1) / stride * stride {
		if f, _ = l.cache.peek(l.key(at)).(fold); f != nil {
			break
		}
	}
	if f == nil {
		f = l.startFold(reduction{kind: v.Reduce, dtype: foldType(v), scans: true}, l.batch, l.r)
	}
	for ; at < end; at += stride {
		var err error
		next := min(at+stride, end)
		f, err = l.keep(next, func() (fold, error) {
			further := f.clone()
			return further, l.absorbAll(further, v, l.r.with(v.Axis, at, next-at), l.r.layout(l.batch))
		})
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

func scanWork(o *Oracle, v *program.Value, need demand) float64 {
	work := need.elements(v.Type) * functionWork
	need[v.Axis] = float64(o.binding.Sizes[v.Axis])
	return work + need.elements(v.Type)*termWork
}
