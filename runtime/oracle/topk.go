package oracle

import (
	"slices"

	"github.com/cclgen/cclgen/runtime/program"
)

// rankingWork is the cost of filling one slot.
const rankingWork = 400

func init() {
	top := operation{evaluate: evaluateTop, work: topWork, summarises: true}
	operations[program.OpTopIndex] = top
	operations[program.OpTopValue] = top
}

// evaluateTop ranks all slots at once and keeps them, since a combine asks for one at a time.
func evaluateTop(e evaluator, id program.ValueID, r region) (block, error) {
	v := e.value(id)
	slots, k := r.along(v.Into[0]), e.binding.Sizes[v.Into[0]]
	batch := without(v.Type.Axes, slots.axis)
	joined := newBlock(v.Natural, v.Type.Axes, int(r.count(v.Type.Axes)))
	err := r.pieces(batch, max(maxBlock/k, 1), func(piece region) error {
		key := e.cacheKey("top", id, v.Type, batch, piece)
		all, err := e.cachedBlock(key, func() (block, error) { return e.rankSlots(v, piece, batch) })
		if err != nil {
			return err
		}
		wanted := all.gather(joined.axes, piece.places(joined.axes, piece.with(slots.axis, 0, k).layout(all.axes)))
		joined.scatter(wanted, piece.places(joined.axes, r.layout(joined.axes)))
		return nil
	})
	return joined, err
}

// rankSlots returns every slot of a top_k over a region of its batch axes.
func (e evaluator) rankSlots(v *program.Value, r region, batch []string) (block, error) {
	k := int(e.binding.Sizes[v.Into[0]])
	axes := slices.Concat(batch, []string{v.Axis})
	slots := newBlock(v.Natural, slices.Concat(batch, v.Into), int(r.count(batch))*k)
	size, done := e.binding.Sizes[v.Axis], 0
	field := newContest(k)
	err := r.with(v.Axis, 0, size).pieces(axes, maxBlock, func(piece region) error {
		b, err := e.evaluate(v.Args[0], piece)
		if err != nil {
			return err
		}
		b = b.arrange(piece, axes)
		defer b.release()
		along := piece.along(v.Axis)
		for start := 0; start < b.len(); start += int(along.n) {
			field.enter(b.part(start, int(along.n)), along.start)
			if along.end() < size {
				continue
			}
			if into := slots.part(done, k); v.Op == program.OpTopIndex {
				field.indices(into)
			} else {
				field.values(into)
			}
			field.reset()
			done += k
		}
		return nil
	})
	return slots, err
}

func topWork(o *Oracle, v *program.Value, need demand) float64 {
	need[v.Into[0]] = float64(o.binding.Sizes[v.Into[0]])
	work := need.elements(v.Type) * rankingWork
	need[v.Axis] = float64(o.binding.Sizes[v.Axis])
	return work + need.elements(o.value(v.Args[0]).Type)*operatorWork
}
