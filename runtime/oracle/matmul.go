package oracle

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cclgen/cclgen/runtime/program"
)

const (
	maxRows      = 256 // of one operand at a time, which leaves room for long rows
	segmentTerms = 64  // how often the running sum is noted
)

func init() {
	operations[program.OpMatmul] = operation{
		evaluate: evaluateMatmul,
		work: func(o *Oracle, v *program.Value, need demand) float64 {
			work := need.elements(v.Type) * (o.demandAcross(v, need)*productWork + functionWork)
			for _, arg := range v.Args {
				work += need.elements(o.value(arg).Type) * termWork
			}
			return work
		},
	}
}

func evaluateMatmul(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	covered, axes := e.across(v, r), v.Type.Axes
	var rowAxes [2][]string
	rows := int64(1)
	for i, arg := range v.Args {
		rowAxes[i] = without(e.value(arg).Type.Axes, v.Over...)
		n := r.count(rowAxes[i])
		if n > maxRows && covered.count(v.Over) > maxBlock/n {
			return matmulByHalves(e, id, r, rowAxes[i])
		}
		rows = max(rows, n)
	}

	dtype := accumulator(v.Natural)
	c := newContraction(dtype, int(r.count(axes)))
	for i := range c.rows {
		c.rows[i] = r.places(axes, r.layout(rowAxes[i]))
		defer placePool.put(c.rows[i])
	}
	// A power of two keeps the operands' regions few, so that the cache finds them again.
	err := covered.pieces(v.Over, maxBlock>>bits.Len64(uint64(rows-1)), func(piece region) error {
		var operands [2]block
		for i, arg := range v.Args {
			b, err := e.evaluateAs(dtype, arg, piece)
			if err != nil {
				return err
			}
			operands[i] = b.arrange(piece, slices.Concat(rowAxes[i], v.Over))
			defer operands[i].release()
		}
		c.absorb(operands[0], operands[1], int(piece.count(v.Over)))
		return nil
	})
	if err != nil {
		return block{}, err
	}
	a, b := e.value(v.Args[0]).Type.DType, e.value(v.Args[1]).Type.DType
	tensorCores := a.IsNarrow() && b.IsNarrow() && (a == b || a.IsFP8() || b.IsFP8())
	return c.finish(axes, covered.count(v.Over), tensorCores).convert(v.Natural), nil
}

// matmulByHalves cuts r along the first of the axes that can be cut.
func matmulByHalves(e evaluator, id program.ValueID, r region, cut []string) (block, error) {
	v := e.value(id)
	x := r.along(cut[slices.IndexFunc(cut, func(axis string) bool { return r.along(axis).n > 1 })])
	joined := newBlock(v.Natural, v.Type.Axes, int(r.count(v.Type.Axes)))
	for _, half := range []region{r.with(x.axis, x.start, x.n/2), r.with(x.axis, x.start+x.n/2, x.n-x.n/2)} {
		part, err := evaluateMatmul(e, id, half)
		if err != nil {
			return block{}, err
		}
		joined.scatter(part, half.places(joined.axes, r.layout(joined.axes)))
	}
	return joined, nil
}

// contraction sums products of rows.
type contraction struct {
	sums    block      // integer sums as they grow; float sums at the end
	rows    [2][]int32 // for each element, its row of each operand
	tallies []tally
	ranges  []span // of each float sum as it runs in index order
}

func newContraction(dtype program.DType, n int) *contraction {
	c := &contraction{sums: newBlock(dtype, nil, n)}
	clear(c.sums.ints)
	if dtype.IsFloat() {
		c.tallies, c.ranges = newTallies(n), fillWith(spanPool.get(n), span{})
	}
	return c
}

// absorb takes k more terms for every element.
func (c *contraction) absorb(a, b block, k int) {
	t := integersOf(c.sums.dtype)
	for i := range c.sums.ints {
		x, y := row(a.ints, c.rows[0][i], k), row(b.ints, c.rows[1][i], k)
		for j := range x {
			c.sums.ints[i] = t.add(c.sums.ints[i], t.mul(x[j], y[j]))
		}
	}
	if c.tallies == nil {
		return
	}
	left, right := newFactor(a.floats, k), newFactor(b.floats, k)
	for i := range c.tallies {
		if x, y := c.rows[0][i], c.rows[1][i]; left.wild[x] || right.wild[y] {
			c.absorbSpans(i, row(a.floats, x, k), row(b.floats, y, k))
		} else {
			c.absorbFinite(i, left.row(x, k), right.row(y, k))
		}
	}
	left.release()
	right.release()
}

func (c *contraction) absorbSpans(i int, x, y []span) {
	for j := range x {
		c.tallies[i].add(x[j].mul(y[j]))
	}
	c.ranges[i] = span{lo: -inf, hi: inf}
}

func (c *contraction) absorbFinite(i int, x, y factor) {
	t, seen := &c.tallies[i], &c.ranges[i]
	for from := 0; from < len(x.middles); from += segmentTerms {
		to := min(from+segmentTerms, len(x.middles))
		sum, size := dot(x.middles[from:to], y.middles[from:to])
		t.lo, t.hi = t.lo+sum, t.hi+sum
		t.positive, t.negative = t.positive+(size+sum)/2, t.negative+(size-sum)/2
		seen.lo, seen.hi = min(seen.lo, t.lo), max(seen.hi, t.hi)
	}
	for _, pair := range [...][2][]float64{{x.radii, y.middles}, {x.middles, y.radii}, {x.radii, y.radii}} {
		if pair[0] != nil && pair[1] != nil {
			_, spread := dot(pair[0], pair[1])
			t.lo, t.hi = t.lo-spread, t.hi+spread
			t.positive, t.negative = t.positive+spread, t.negative+spread
		}
	}
}

// finish bounds sums of k products. A GEMM may add them all in one chain, where rounding errors
// that lean one way add up to k times the running sum. That is far less than the bound for any
// order when the signs are mixed.
func (c *contraction) finish(axes []string, k int64, tensorCores bool) block {
	c.sums.axes = axes
	if c.tallies == nil {
		return c.sums
	}
	p, terms := precisions[c.sums.dtype], float64(k)
	unit, underflow := p.unit+2*ownUnit, terms*p.tiny
	if tensorCores {
		// They truncate, and some flush subnormals.
		unit, underflow = 2*unit, terms*p.normal
	}
	chain := compound(terms, unit)
	scattered := (segmentTerms/2 + 2*math.Sqrt(terms) + terms/32) * unit
	for i := range c.tallies {
		t := &c.tallies[i]
		size, err := t.positive+t.negative, 0.0
		if size != 0 {
			swing := c.ranges[i].hi - c.ranges[i].lo
			err = min(chain*t.peak()+unit*size, chain*swing+scattered*size) + underflow
		}
		c.sums.floats[i] = p.total(t, err)
	}
	tallyPool.put(c.tallies)
	spanPool.put(c.ranges)
	return c.sums
}

// factor is an operand in a form for fast dot products.
type factor struct {
	middles, radii []float64 // radii is nil if all are zero
	wild           []bool    // by row: it may hold an infinity or a NaN
}

func newFactor(spans []span, k int) factor {
	f := factor{middles: realPool.get(len(spans)), wild: make([]bool, len(spans)/k)}
	for i, x := range spans {
		switch {
		case !x.isFinite():
			f.wild[i/k] = true
		case x.lo == x.hi:
			f.middles[i] = x.lo
		default:
			if f.radii == nil {
				f.radii = fillWith(realPool.get(len(spans)), 0)
			}
			f.middles[i], f.radii[i] = x.centre()
		}
	}
	return f
}

func (f factor) row(index int32, k int) factor {
	f.middles = row(f.middles, index, k)
	if f.radii != nil {
		f.radii = row(f.radii, index, k)
	}
	return f
}

func (f factor) release() {
	realPool.put(f.middles)
	realPool.put(f.radii)
}

func row[T any](all []T, index int32, k int) []T { return all[int(index)*k:][:k] }

// dot returns the sum of the products, and the sum of their magnitudes.
func dot(x, y []float64) (sum, size float64) {
	var oddSum, oddSize float64
	y = y[:len(x)]
	for i := 1; i < len(x); i += 2 {
		even, odd := x[i-1]*y[i-1], x[i]*y[i]
		sum, size = sum+even, size+math.Abs(even)
		oddSum, oddSize = oddSum+odd, oddSize+math.Abs(odd)
	}
	if last := len(x) - 1; last%2 == 0 {
		sum, size = sum+x[last]*y[last], size+math.Abs(x[last]*y[last])
	}
	return sum + oddSum, size + oddSize
}
