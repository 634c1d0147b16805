package oracle

import (
	"maps"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

func init() {
	operations[program.OpRename] = operation{evaluate: evaluateRename, work: renameWork}
	operations[program.OpReshape] = operation{evaluate: evaluateReshape, work: reshapeWork}
}

func evaluateRename(e evaluator, id program.ValueID, r region) (block, error) {
	v, source := e.value(id), r
	for i, axis := range v.From {
		x := r.along(v.Into[i])
		source = source.with(axis, x.start, x.n)
	}
	b, err := e.evaluate(v.Args[0], source)
	return b.renamed(v.From, v.Into), err
}

func renameWork(_ *Oracle, v *program.Value, need demand) float64 {
	before := maps.Clone(need)
	for i, axis := range v.From {
		need[axis] = before[v.Into[i]]
	}
	return 0
}

// evaluateReshape cuts the region into runs of the flattened axes, and each run into boxes of the operand.
func evaluateReshape(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	others := without(v.Type.Axes, v.Into...)
	axes, operandAxes, width := slices.Concat(v.Into, others), slices.Concat(v.From, others), r.count(others)
	joined := newBlock(v.Natural, axes, int(r.count(axes)))
	shape, tile := r.tile(v.Into, e.whole(v.Into))
	err := tensor.Runs(shape, tile, maxBlock, func(flat, local, n int64) error {
		for done := int64(0); done < n; {
			box := e.leadingBox(r, v.From, flat+done, n-done)
			b, err := e.evaluate(v.Args[0], box)
			if err != nil {
				return err
			}
			joined.place(int((local+done)*width), b.arrange(box, operandAxes))
			done += box.count(v.From)
		}
		return nil
	})
	return joined, err
}

// leadingBox narrows r to the largest box that starts a run of n elements of the flattened axes.
func (o *Oracle) leadingBox(r region, axes []string, flat, n int64) region {
	for i := len(axes) - 1; i >= 0; i-- {
		size := o.binding.Sizes[axes[i]]
		start := flat % size
		taken := min(n, size-start)
		r = r.with(axes[i], start, taken)
		flat, n = flat/size, n/size
		if taken < size {
			n = 1
		}
	}
	return r
}

func reshapeWork(o *Oracle, v *program.Value, need demand) float64 {
	work, n, run, whole := movingWork(o, v, need), 1.0, 1.0, true
	for i := len(v.Into) - 1; i >= 0; i-- {
		axis := v.Into[i]
		if n *= need[axis]; whole {
			run = n
		}
		whole = whole && need[axis] >= float64(o.binding.Sizes[axis])
	}
	work += n / max(run, 1) * float64(len(v.From)) * rowWork
	for i := len(v.From) - 1; i >= 0; i-- {
		axis := v.From[i]
		need[axis] = min(n, float64(o.binding.Sizes[axis]))
		n /= max(need[axis], 1)
	}
	return work
}
