package cost

import "github.com/cclgen/cclgen/internal/program"

// interval is the positions from begin up to end.
type interval struct{ begin, end int64 }

func (i interval) overlap(other interval) int64 {
	return max(min(i.end, other.end)-max(i.begin, other.begin), 0)
}

// Halo is a program.Reach on one rank.
type Halo struct {
	starts    []int64
	at        int
	low, high int64
	wrap      bool
}

// Halo binds a reach.
func (r Rank) Halo(of *program.Reach) Halo {
	starts, at := r.blocks(of.Block)
	return Halo{starts, at, r.Binding.Eval(of.Low), r.Binding.Eval(of.High), of.Wrap}
}

// block returns the block so many places after this rank's. Past either end, the axis starts over.
func (r Halo) block(after int) interval {
	size := len(r.starts) - 1
	place := (r.at + after + size) % size
	lap := int64((r.at+after-place)/size) * r.starts[size]
	return interval{r.starts[place] + lap, r.starts[place+1] + lap}
}

// needs returns the positions that a block's results read.
func (r Halo) needs(block interval) interval {
	if block.begin == block.end {
		return interval{}
	}
	return interval{block.begin + r.low, block.end + r.high}
}

// Rows counts the rows that the rank needs from below and above its block, and those at the top and the
// bottom of its block that others may need.
func (r Halo) Rows() (below, above, top, bottom int64) {
	own, total := r.block(0), r.starts[len(r.starts)-1]
	margin := int64(0)
	if r.wrap {
		margin = total
	}
	return r.needs(own).overlap(interval{-margin, own.begin}), r.needs(own).overlap(interval{own.end, total + margin}),
		own.overlap(interval{own.end + r.low, own.end}), own.overlap(interval{own.begin, own.begin + r.high})
}

// sent counts the rows that go to the later ranks, for a step of 1, or to the earlier ones, for -1.
func (r Halo) sent(step int) (rows int64) {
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
