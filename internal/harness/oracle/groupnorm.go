package oracle

import (
	"math"

	"github.com/cclgen/cclgen/internal/program"
)

func init() {
	operations[program.OpGroupNorm] = operation{evaluate: evaluateGroupNorm, work: groupNormWork, rereads: true, summarises: true}
}

// groups is the set of whole groups that a region touches.
type groups struct {
	region // with `of` and the `over` axes widened to them
	of     string
	width  int64    // of one group along `of`
	batch  []string // the axes along which groups are apart, besides `of`
}

func (o *Oracle) groupWidth(v *program.Value) int64 {
	return max(o.binding.Sizes[v.Axis]/max(o.binding.Eval(v.Groups), 1), 1)
}

func (o *Oracle) groupsOf(v *program.Value, r region) groups {
	width, x := o.groupWidth(v), r.along(v.Axis)
	start, end := x.start/width*width, (x.end()+width-1)/width*width
	r = r.with(v.Axis, start, end-start)
	for _, axis := range v.Over {
		r = r.with(axis, 0, o.binding.Sizes[axis])
	}
	return groups{r, v.Axis, width, without(without(v.Type.Axes, v.Over...), v.Axis)}
}

func (g groups) len() int { return int(g.along(g.of).n / g.width * g.count(g.batch)) }

// numbering maps an element to its group.
func (g groups) numbering() layout {
	batch, start, stride := g.layout(g.batch), g.along(g.of).start, g.count(g.batch)
	return func(x extent, shares []int32) {
		if x.axis != g.of {
			batch(x, shares)
			return
		}
		for i := range shares {
			shares[i] = int32((x.start + int64(i) - start) / g.width * stride)
		}
	}
}

func evaluateGroupNorm(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	g, dtype := e.groupsOf(v, r), accumulator(v.Natural)
	key := e.cacheKey("moments", id, v.Type, v.Type.Axes, g.region)
	statistics, err := e.cachedBlock(key, func() (block, error) { return e.at(id, key).groupStatistics(v, g, dtype) })
	if err != nil {
		return block{}, err
	}
	b, err := e.evaluateAs(dtype, v.Args[0], r)
	if err != nil {
		return block{}, err
	}
	defer b.release()
	p, places := precisions[dtype], r.places(b.axes, g.numbering())
	defer placePool.put(places)
	normed := newBlock(dtype, b.axes, b.len())
	for i, x := range b.floats {
		at := 2 * int(places[i])
		normed.floats[i] = p.mul(x.add(statistics.floats[at].neg()), statistics.floats[at+1])
		if e.noise != nil && normed.floats[i].isOpen() {
			x, mean, scale := b.number(i), statistics.number(at), statistics.number(at+1)
			d := normed.start(i, (x.mid-mean.mid)*scale.mid)
			d.add(scale.mid, x.trials)
			d.add(-scale.mid, mean.trials)
			d.add(x.mid-mean.mid, scale.trials)
			e.own(d, 2*p.unit*math.Abs(d.mid)+p.tiny)
			normed.narrow(i)
		}
	}
	return normed, nil
}

// groupStatistics returns two spans for each group: its mean, and 1 / sqrt(variance + eps).
func (e evaluator) groupStatistics(v *program.Value, g groups, dtype program.DType) (block, error) {
	eps, err := e.expression(v.Eps, program.Type{}, region{})
	if err != nil {
		return block{}, err
	}
	eps = e.convert(eps, dtype)
	all := make([]moments, g.len())
	err = g.pieces(e.value(v.Args[0]).Type.Axes, maxBlock, func(piece region) error {
		b, err := e.evaluateAs(dtype, v.Args[0], piece)
		if err != nil {
			return err
		}
		places := piece.places(b.axes, g.numbering())
		for i, place := range places {
			all[place].add(b.number(i))
		}
		b.release()
		placePool.put(places)
		return nil
	})
	if err != nil {
		return block{}, err
	}
	statistics := newBlock(dtype, nil, 2*len(all))
	for i := range all {
		statistics.floats[2*i], statistics.floats[2*i+1] = all[i].bound(precisions[dtype], eps.floats[0])
		if e.noise != nil {
			all[i].follow(e.noise, &statistics, 2*i, eps.floats[0])
		}
	}
	return statistics, nil
}

// moments describes the middles of a group's spans, measured from the first of them.
type moments struct {
	n, shift        float64
	sum, squares    float64
	lowest, highest float64
	radiusSquares   float64
	spoiled, unsure bool // an element is surely not finite; one may not be

	errors, products *trials // the sums of the errors, and of each times its element; nil while there are none
}

func (m *moments) add(x number) {
	if !x.isFinite() {
		m.unsure = true
		m.spoiled = m.spoiled || x.lo == inf || x.hi == -inf
		return
	}
	middle, radius := x.mid, 0.0
	if x.lo < x.hi {
		radius = x.radius()
	}
	if m.n == 0 {
		m.shift = middle
	}
	d := middle - m.shift
	m.n++
	m.sum += d
	m.squares += d * d
	m.radiusSquares += radius * radius
	if d-radius < m.lowest {
		m.lowest = d - radius
	}
	if d+radius > m.highest {
		m.highest = d + radius
	}
	if x.trials != nil {
		if m.errors == nil {
			m.errors, m.products = new(trials), new(trials)
		}
		m.errors.add(1, x.trials)
		m.products.add(d, x.trials)
	}
}

// bound allows for Welford's method on shifted values, merged in f64, with the mean kept as two
// floats. Its errors follow the group's spread. Only a very small share follows the size of the mean.
func (m *moments) bound(p *precision, eps span) (mean, scale span) {
	offset := m.sum / m.n
	furthest := max(m.highest-offset, offset-m.lowest)
	switch {
	case m.spoiled:
		return notANumber, notANumber
	case m.unsure || !(4*furthest*furthest*min(m.n, chainTerms) < p.largest):
		return anything, anything
	}
	centre, variance := m.shift+offset, max(m.squares/m.n-offset*offset, 0)
	blur := math.Sqrt(m.radiusSquares / m.n) // how far the operand's own spans can move mean and deviation
	deviation := math.Sqrt(variance) + blur

	creep := (min(m.n, chainTerms)/2 + 16) * p.unit
	merging := (16*p.unit*p.unit + (16+2*math.Sqrt(m.n))*ownUnit) * math.Abs(centre)
	own := 4 * m.n * ownUnit
	meanError := creep*furthest + merging + own*math.Sqrt(m.squares/m.n)
	varianceError := creep*deviation*(deviation+2*furthest) + 2*deviation*merging + meanError*meanError +
		own*m.squares/m.n + 4*p.tiny
	varianceError += min(math.Pow(m.n*p.unit, 1.5)/4, mostAbsorbed) * variance // the squares that one long chain absorbs

	least := max(deviation-2*blur, 0)
	spread := span{lo: max(least*least-varianceError, 0), hi: deviation*deviation + varianceError}
	// The scale also carries the roundings of the two subtractions of the mean.
	return point(centre).widen(0, meanError+blur+p.tiny), p.rsqrt(p.add(spread, eps)).widen(6*p.unit, 0)
}

// follow gives the mean at a place, and the scale after it, their drifts.
func (m *moments) follow(n *noise, statistics *block, at int, eps span) {
	exact := *m
	exact.radiusSquares = 0
	ownMean, ownScale := exact.bound(precisions[statistics.dtype], eps)
	if statistics.floats[at].isOpen() {
		mid, err := ownMean.centre()
		d := statistics.start(at, mid)
		d.add(1/m.n, m.errors)
		n.own(d, err/3)
		statistics.narrow(at)
	}
	if statistics.floats[at+1].isOpen() {
		mid, err := ownScale.centre()
		d, slope := statistics.start(at+1, mid), -mid*mid*mid/m.n
		d.add(slope, m.products)
		d.add(-slope*m.sum/m.n, m.errors)
		n.own(d, err/3-slope*m.radiusSquares/(reach*reach)) // errors also add their own variance
		statistics.narrow(at + 1)
	}
}

func groupNormWork(o *Oracle, v *program.Value, need demand) float64 {
	work := need.elements(v.Type) * (operatorWork + readWork)
	width := float64(o.groupWidth(v))
	need[v.Axis] = math.Ceil(need[v.Axis]/width) * width
	for _, axis := range v.Over {
		need[axis] = float64(o.binding.Sizes[axis])
	}
	return work + need.elements(v.Type)*termWork
}
