package explain

import "github.com/cclgen/cclgen/internal/ir"

// interval is the positions from begin up to end.
type interval struct{ begin, end int64 }

func (i interval) overlap(other interval) int64 {
	return max(min(i.end, other.end)-max(i.begin, other.begin), 0)
}

// reach is an ir.Reach at the bound sizes.
type reach struct {
	starts    []int64
	at        int
	low, high int64
	wrap      bool
}

func (r rank) reach(of *ir.Reach) reach {
	starts, at := r.blocks(of.Block)
	return reach{starts, at, r.integer(of.Low), r.integer(of.High), of.Wrap}
}

// block returns the block so many places after this rank's. Past either end, the axis starts over.
func (r reach) block(after int) interval {
	size := len(r.starts) - 1
	place := (r.at + after + size) % size
	lap := int64((r.at+after-place)/size) * r.starts[size]
	return interval{r.starts[place] + lap, r.starts[place+1] + lap}
}

// needs returns the positions that a block's results read.
func (r reach) needs(block interval) interval {
	if block.begin == block.end {
		return interval{}
	}
	return interval{block.begin + r.low, block.end + r.high}
}

// rows returns the extent of one of the axes of a halo exchange.
func (r reach) rows(kind ir.AxisKind) int64 {
	own, total := r.block(0), r.starts[len(r.starts)-1]
	margin := int64(0)
	if r.wrap {
		margin = total
	}
	switch kind {
	case ir.Below:
		return r.needs(own).overlap(interval{-margin, own.begin})
	case ir.Above:
		return r.needs(own).overlap(interval{own.end, total + margin})
	case ir.Top:
		return own.overlap(interval{own.end + r.low, own.end})
	default:
		return own.overlap(interval{own.begin, own.begin + r.high})
	}
}

// sent counts the rows that go to the later ranks, for a step of 1, or to the earlier ones, for -1.
func (r reach) sent(step int) (rows int64) {
	own, size := r.block(0), len(r.starts)-1
	for after := step; after*step < size; after += step {
		theirs := r.block(after)
		beyondTheEnd := !r.wrap && (r.at+after < 0 || r.at+after >= size)
		outOfReach := (step > 0 && theirs.begin+r.low >= own.end) || (step < 0 && theirs.end+r.high <= own.begin)
		if beyondTheEnd || outOfReach {
			break
		}
		rows += r.needs(theirs).overlap(own)
	}
	return rows
}

func (r rank) haloBytes(op *ir.Halo) (bytes float64) {
	for step, halo := range map[int]*ir.Access{1: op.Below, -1: op.Above} {
		if halo != nil {
			bytes += float64(r.reach(op.Reach).sent(step)) * r.elements(halo.Buffer.Dims[1:]) * float64(halo.DType().Bytes())
		}
	}
	return bytes
}

// placesAfter says how far along its team's ring this rank is from a root.
func (r rank) placesAfter(root *ir.Axis) int {
	at, size := r.Coordinate(r.index, root.Team.Name)
	return (at - int(r.integer(root.At)) + size) % size
}

// rootedBytes takes a broadcast and a reduce to pass along a chain, as the vendors' rings do.
func (r rank) rootedBytes(op *ir.Collective) float64 {
	in, out, place := r.bytes(op.In.Buffer), r.bytes(op.Out.Buffer), r.placesAfter(op.Root)
	switch {
	case op.Kind == ir.Broadcast && float64(place+1) < r.teamSize(op.Team):
		return out
	case op.Kind == ir.Scatter && place == 0:
		return in - out
	case (op.Kind == ir.Gather || op.Kind == ir.ReduceToRoot) && place > 0:
		return in
	}
	return 0
}
