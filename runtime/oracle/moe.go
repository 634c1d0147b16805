package oracle

import (
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/cclgen/cclgen/runtime/program"
)

func init() {
	operations[program.OpDispatch] = operation{
		evaluate: evaluateDispatch,
		work:     func(_ *Oracle, v *program.Value, need demand) float64 { return need.elements(v.Type) * readWork },
		rereads:  true,
	}
	operations[program.OpCombine] = operation{evaluate: evaluateCombine, work: combineWork}
}

// route is the rows that one slot of some tokens sends to one expert. In a region with a route,
// the token axis counts these rows, and the slot and expert axes are one wide. Other ops then see
// the expert's own slice of an operand without knowing about experts.
type route struct {
	serial int64
	window extent  // the tokens that were looked at
	tokens []int64 // ascending
}

var routeSerials atomic.Int64

const (
	dropped   = -1
	undecided = -2 // rounding leaves more experts open than are worth trying
)

// layout extends a layout over tokens to a region whose token axis counts the route's rows.
func (t *route) layout(in layout) layout {
	return func(x extent, shares []int32) {
		if x.axis != t.window.axis {
			in(x, shares)
			return
		}
		for i, token := range t.tokens[x.start:x.end()] {
			in(extent{x.axis, token, 1}, shares[i:i+1])
		}
	}
}

func evaluateDispatch(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	x, axes := e.value(v.Args[0]), v.Type.Axes
	window, wanted := r.route.window, r.along(r.route.window.axis)

	// A computed operand is taken in aligned stretches, which the other routes find in the cache.
	stretch := int64(1)
	if x.Op != program.OpInput {
		stretch = maxBlock >> bits.Len64(uint64(r.count(axes)/wanted.n-1))
	}
	rows := newBlock(x.Type.DType, axes, int(r.count(axes)))
	for first := wanted.start; first < wanted.end(); {
		start := window.start + (r.route.tokens[first]-window.start)/stretch*stretch
		source := r.with(window.axis, start, min(stretch, window.end()-start))
		b, err := e.evaluate(v.Args[0], source)
		if err != nil {
			return block{}, err
		}
		n, _ := slices.BinarySearch(r.route.tokens[first:wanted.end()], start+stretch)
		if stretch == 1 {
			b = b.arrange(source, axes)
		} else {
			part := r.with(window.axis, first, int64(n))
			b = b.gather(axes, part.places(axes, r.route.layout(source.layout(b.axes))))
		}
		rows.place(int((first-wanted.start)*r.count(axes[1:])), b)
		first += int64(n)
	}
	return rows, nil
}

func evaluateCombine(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	rows, dtype := e.value(v.Args[0]).Type.Layout.Rows, accumulator(v.Natural)
	slots := e.binding.Sizes[rows.Slot]
	f := reduction{kind: program.Sum, dtype: dtype, terms: slots}.start(int(r.count(v.Type.Axes)))
	places := r.places(v.Type.Axes, r.layout(v.Type.Axes))
	defer placePool.put(places)
	for slot := range slots {
		terms, err := e.slotTerms(v, r.with(rows.Slot, slot, 1))
		if err != nil {
			return block{}, err
		}
		f.absorb(terms, places)
		terms.release()
	}
	return result(f, dtype, v.Type.Axes, r).convert(v.Natural), nil
}

// slotTerms returns what one slot adds to a combine. A token whose expert is in doubt may get the
// row of any of the candidates.
func (e evaluator) slotTerms(v *program.Value, home region) (block, error) {
	rows := e.value(v.Args[0]).Type.Layout.Rows
	experts, routes, err := e.routes(rows, home)
	if err != nil {
		return block{}, err
	}
	terms := newAlternatives(accumulator(v.Natural), v.Type.Axes, int(home.count(v.Type.Axes)))
	for _, expert := range experts {
		part, places, err := e.weightedRows(v, home.with(rows.Among, expert, 1), routes[expert])
		if err != nil {
			return block{}, err
		}
		for i, place := range places {
			terms.allow(int(place), part, i)
		}
		part.release()
		placePool.put(places)
	}
	return terms.block, nil
}

// routes sorts the tokens of r by the experts that their slot may name.
func (e evaluator) routes(rows *program.Rows, r region) (experts []int64, routes map[int64]*route, err error) {
	source := e.value(rows.Dispatch).Args[1]
	ids, err := e.evaluate(source, r)
	if err != nil {
		return nil, nil, err
	}
	ids = ids.arrange(r, []string{rows.Token})
	defer ids.release()
	t, window, count := integersOf(ids.dtype), r.along(rows.Token), e.binding.Sizes[rows.Among]
	isInvalid := func(expert int64) bool { return expert >= count || expert < 0 && (expert != dropped || t.unsigned) }
	routes = map[int64]*route{}
	var candidates []int64
	for i, id := range ids.ints {
		token := window.start + int64(i)
		if candidates = id.choices(candidates[:0]); len(candidates) == 0 {
			candidates = append(candidates, undecided)
		} else if candidates = slices.DeleteFunc(candidates, isInvalid); len(candidates) == 0 {
			return nil, nil, fmt.Errorf("%s[%d, %d] is %s, but size %s is %d; use an id below that, or -1 to drop the row",
				e.value(source).Name, token, r.along(rows.Slot).start, id.describe(ids.dtype), rows.Among, count)
		}
		for _, expert := range candidates {
			if routes[expert] == nil {
				experts = append(experts, expert)
				routes[expert] = &route{serial: routeSerials.Add(1), window: window}
			}
			routes[expert].tokens = append(routes[expert].tokens, token)
		}
	}
	return experts, routes, nil
}

// weightedRows returns a route's terms of a combine, and their places in the block that covers home.
func (e evaluator) weightedRows(v *program.Value, home region, via *route) (block, []int32, error) {
	t, dtype := e.value(v.Args[0]).Type, accumulator(v.Natural)
	away := home.with(via.window.axis, 0, int64(len(via.tokens)))
	away.route = via
	places := away.places(t.Axes, via.layout(home.layout(v.Type.Axes)))
	switch home.along(t.Layout.Rows.Among).start {
	case dropped:
		return zeroBlock(dtype, t.Axes, len(places)), places, nil
	case undecided:
		return openBlock(dtype, t.Axes, len(places)), places, nil
	}

	terms, err := e.evaluateAs(dtype, v.Args[0], away)
	if err != nil || len(v.Args) == 1 {
		return terms, places, err
	}
	weights, err := e.evaluateAs(dtype, v.Args[1], home)
	if err != nil {
		return block{}, nil, err
	}
	weights = weights.gather(t.Axes, away.places(t.Axes, via.layout(home.layout(weights.axes))))
	terms, err = apply(program.FnMul, terms, weights)
	return terms, places, err
}

func combineWork(o *Oracle, v *program.Value, need demand) float64 {
	t := o.value(v.Args[0]).Type
	rows := t.Layout.Rows
	need[rows.Slot] = float64(o.binding.Sizes[rows.Slot])
	routes := need[rows.Slot] * min(need[rows.Token], float64(o.binding.Sizes[rows.Among]))
	need[rows.Among] = routes
	return need.elements(t)*(operatorWork+moveWork+termWork) + need[rows.Token]*(need[rows.Slot]*rowWork+routes*runWork)
}
