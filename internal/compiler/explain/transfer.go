package explain

import (
	"fmt"
	"math"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

func describeTransfer(op *ir.Transfer, r rank) string {
	in, out := op.In.Buffer, op.Out.Buffer
	text := fmt.Sprintf("%s of %s", op.Kind, op.Wire)
	if out.Inside == in || in.Inside == out || out.Twin == in {
		text += ", in place"
	}
	if op.Outbox != nil && r.bytes(op.Outbox.Buffer) > 0 {
		text += ", packed"
	}
	if op.Kind != ir.ReduceScatter && op.Inbox != nil && r.bytes(op.Inbox.Buffer) > 0 {
		text += ", unpacked"
	}
	if op.Round != nil {
		largest := max(r.boxes(op.From, op.In).largest, r.boxes(op.Into, op.Out).largest)
		if op.IsOneBox() || op.Root != nil {
			largest = max(largest, r.chunkElements(op.Common().Axes()))
		}
		if rounds := math.Ceil(largest / r.extent(op.Round)); rounds > 1 {
			text += fmt.Sprintf(", in %.0f rounds", rounds)
		}
	}
	return text
}

// boxes counts the elements of one side of a transfer, in its longest chunk.
type boxes struct {
	own, largest, all float64
	contiguous        bool
}

func (r rank) boxes(side ir.Side, a *ir.Access) boxes {
	if side.Blocks == nil {
		return boxes{}
	}
	outer, inner := side.Around(a)
	row := r.chunkElements(outer) * r.chunkElements(inner)
	starts, _ := r.blocks(side.Blocks)
	b := boxes{
		own: row * r.extent(side.Blocks), all: row * r.extent(side.Blocks.Parent),
		contiguous: r.chunkElements(outer) <= 1 || len(starts) == 2,
	}
	for i, end := range starts[1:] {
		b.largest = max(b.largest, row*float64(end-starts[i]))
	}
	return b
}

func (r rank) chunkElements(axes []*ir.Axis) float64 {
	n := 1.0
	for _, axis := range axes {
		if axis.Kind == ir.Slice {
			n *= math.Ceil(r.extent(axis) / r.scalar(axis.Pipeline.Chunks))
		} else {
			n *= r.extent(axis)
		}
	}
	return n
}

// roundExtent is how many elements a transfer's round takes of each box, or its staging holds.
func (r rank) roundExtent(axis *ir.Axis) float64 {
	op, round := axis.Transfer, math.Inf(1)
	peers := r.teamSize(op.Team)
	if op.Round != nil {
		round = r.roundSize(op)
	}
	side, a := op.From, op.In
	switch {
	case axis.Kind == ir.Round:
		return round
	case op.IsOneBox():
		return min(round, r.chunkElements(a.Axes()))
	case axis.Kind == ir.RoundInbox && op.Kind == ir.ReduceScatter:
		if r.isEven(side.Blocks) {
			return 0
		}
		return (peers - 1) * min(round, r.boxes(side, a).own)
	case axis.Kind == ir.RoundInbox:
		side, a = op.Into, op.Out
	}
	b := r.boxes(side, a)
	if b.contiguous && side.Convert == nil {
		return 0
	}
	return min(peers*min(round, b.largest), b.all)
}

func (r rank) roundSize(op *ir.Transfer) float64 {
	most := int64(r.scalar(op.MaxBytes)) / op.Wire.Bytes()
	if !op.IsOneBox() {
		most /= int64(r.teamSize(op.Team))
	}
	if most >= 1024 {
		most -= most % 64
	}
	return float64(max(most, 1))
}
