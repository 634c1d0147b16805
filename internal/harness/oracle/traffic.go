package oracle

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/cclgen/cclgen/internal/program"
)

// Traffic counts the rows of a dispatch by the positions, along its mesh dimension, that they go from and to.
// Where rounding leaves a choice of experts, a row counts for the first. Dropped rows do not count.
func (o *Oracle) Traffic(ctx context.Context, dispatch program.ValueID) ([][]int64, error) {
	return o.traffic(ctx, dispatch, false)
}

// TokenTraffic is Traffic, but counts a token once for each position that any of its rows go to.
func (o *Oracle) TokenTraffic(ctx context.Context, dispatch program.ValueID) ([][]int64, error) {
	return o.traffic(ctx, dispatch, true)
}

func (o *Oracle) traffic(ctx context.Context, dispatch program.ValueID, oncePerToken bool) ([][]int64, error) {
	e, rows := o.newEvaluator(ctx, new(atomic.Int64)), o.value(dispatch).Type.Layout.Rows
	tokenStarts := o.binding.Blocks[program.Split{Axis: rows.Token, Dim: rows.Dim}]
	expertStarts := o.binding.Blocks[program.Split{Axis: rows.Among, Dim: rows.Dim}]
	axes := []string{rows.Token, rows.Slot}
	counts := make([][]int64, len(tokenStarts)-1)
	for from := range counts {
		counts[from] = make([]int64, len(counts))
		home := o.whole(axes).with(rows.Token, tokenStarts[from], tokenStarts[from+1]-tokenStarts[from])
		if home.count(axes) == 0 {
			continue
		}
		lastToken := fillWith(make([]int64, len(counts)), -1) // that went to each position
		err := home.pieces(axes, maxBlock, func(r region) error {
			ids, err := e.evaluate(o.value(dispatch).Args[1], r)
			if err != nil {
				return err
			}
			ids = ids.arrange(r, axes)
			defer ids.release()
			first, slots := r.along(rows.Token).start, r.along(rows.Slot).n
			for i, id := range ids.ints {
				if expert := max(id.lo, min(id.hi, 0)); expert >= 0 && expert < o.binding.Sizes[rows.Among] {
					after, _ := slices.BinarySearch(expertStarts, expert+1)
					if to, token := after-1, first+int64(i)/slots; !oncePerToken || lastToken[to] != token {
						counts[from][to]++
						lastToken[to] = token
					}
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return counts, nil
}
