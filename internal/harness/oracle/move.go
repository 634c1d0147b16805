package oracle

import (
	"math"

	"github.com/cclgen/cclgen/internal/program"
)

func init() {
	operations[program.OpShift] = operation{evaluate: evaluateShift, work: shiftWork}
	operations[program.OpWindow] = operation{evaluate: evaluateWindow, work: windowWork}
	operations[program.OpSlice] = operation{evaluate: evaluateSlice, work: sliceWork}
	operations[program.OpConcat] = operation{evaluate: evaluateConcat, work: concatWork}
}

// placement lays all of an operand's axis along an axis of a result, from a coordinate on.
type placement struct {
	operand program.ValueID
	axis    string
	at      int64
}

// stitch returns a region of the tensor that holds the placements along an axis, and 0 elsewhere.
func (e evaluator) stitch(dtype program.DType, axes []string, r region, axis string, placements ...placement) (block, error) {
	joined, wanted := zeroBlock(dtype, axes, int(r.count(axes))), r.along(axis)
	for _, p := range placements {
		start, end := max(wanted.start, p.at), min(wanted.end(), p.at+e.binding.Sizes[p.axis])
		if start >= end {
			continue
		}
		b, err := e.evaluateAs(dtype, p.operand, r.with(p.axis, start-p.at, end-start))
		if err != nil {
			return block{}, err
		}
		part := r.with(axis, start, end-start)
		b = b.renamed([]string{p.axis}, []string{axis}).arrange(part, axes)
		if end-start == wanted.n {
			joined.release()
			return b, nil
		}
		joined.copyBox(r, b, part, part)
		b.release()
	}
	return joined, nil
}

func evaluateShift(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	x, n := v.Args[0], e.binding.Sizes[v.Axis]
	if !v.Wrap {
		return e.stitch(v.Natural, v.Type.Axes, r, v.Axis, placement{x, v.Axis, e.binding.Eval(v.Offset)})
	}
	by := (e.binding.Eval(v.Offset)%n + n) % n
	return e.stitch(v.Natural, v.Type.Axes, r, v.Axis, placement{x, v.Axis, by - n}, placement{x, v.Axis, by})
}

func evaluateWindow(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	along, taps, axes := r.along(v.Axis), r.along(v.Into[0]), e.value(v.Args[0]).Type.Axes

	// Element [i, t] of the window is element i + t - taps.start of the halo.
	halo := r.with(v.Axis, along.start, along.n+taps.n-1)
	b, err := e.stitch(v.Natural, axes, halo, v.Axis, placement{v.Args[0], v.Axis, e.binding.Eval(v.Offset) - taps.start})
	if err != nil {
		return block{}, err
	}
	inHalo := halo.layout(axes)
	return b.gather(v.Type.Axes, r.places(v.Type.Axes, func(x extent, shares []int32) {
		if x.axis == taps.axis {
			x = extent{v.Axis, along.start, x.n}
		}
		inHalo(x, shares)
	})), nil
}

func evaluateSlice(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	return e.stitch(v.Natural, v.Type.Axes, r, v.Into[0], placement{v.Args[0], v.Axis, -e.binding.Eval(v.Offset)})
}

func evaluateConcat(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	placements, at := make([]placement, len(v.Args)), int64(0)
	for i, arg := range v.Args {
		placements[i] = placement{arg, v.From[i], at}
		at += e.binding.Sizes[v.From[i]]
	}
	return e.stitch(v.Natural, v.Type.Axes, r, v.Into[0], placements...)
}

func movingWork(_ *Oracle, v *program.Value, need demand) float64 {
	return need.elements(v.Type) * moveWork
}

// shiftWork allows for a halo on both sides, as a stencil has.
func shiftWork(o *Oracle, v *program.Value, need demand) float64 {
	work, by := movingWork(o, v, need), math.Abs(float64(o.binding.Eval(v.Offset)))
	need[v.Axis] = min(need[v.Axis]+2*min(by, need[v.Axis]), float64(o.binding.Sizes[v.Axis]))
	return work
}

func windowWork(o *Oracle, v *program.Value, need demand) float64 {
	work := movingWork(o, v, need)
	need[v.Axis] = min(max(need[v.Axis]+need[v.Into[0]]-1, 0), float64(o.binding.Sizes[v.Axis]))
	return work
}

func sliceWork(o *Oracle, v *program.Value, need demand) float64 {
	work := movingWork(o, v, need)
	need[v.Axis] = need[v.Into[0]]
	return work
}

func concatWork(o *Oracle, v *program.Value, need demand) float64 {
	work, n := movingWork(o, v, need), need[v.Into[0]]
	for _, axis := range v.From {
		need[axis] = min(n, float64(o.binding.Sizes[axis]))
	}
	return work
}
