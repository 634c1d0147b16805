package cost

import "github.com/cclgen/cclgen/internal/program"

func (r Rank) groupWidth(norm *program.Norm) int64 {
	return max(r.Binding.Sizes[norm.Channels.Axis]/max(r.Binding.Eval(norm.Groups), 1), 1)
}

// Sharers counts the run of ranks that groups tie this one to, itself included. It is 0 if there is no other.
func (r Rank) Sharers(norm *program.Norm) int {
	starts, at := r.blocks(norm.Channels)
	width := r.groupWidth(norm)
	first, last := at, at
	for starts[first]%width != 0 {
		first--
	}
	for starts[last+1]%width != 0 {
		last++
	}
	if first == last || starts[at] == starts[at+1] {
		return 0
	}
	return last - first + 1
}

// Groups counts the groups that the rank holds channels of.
func (r Rank) Groups(norm *program.Norm) int64 {
	if norm.Channels.Dim == "" {
		return r.Binding.Eval(norm.Groups)
	}
	starts, at := r.blocks(norm.Channels)
	if starts[at] == starts[at+1] {
		return 0
	}
	width := r.groupWidth(norm)
	return (starts[at+1]-1)/width - starts[at]/width + 1
}

// Edges counts the groups whose moments the rank shares: its first and last, or else all.
func (r Rank) Edges(norm *program.Norm) int64 {
	if !norm.OwnTeam {
		return r.Groups(norm)
	}
	return 2 * int64(min(r.Sharers(norm), 1))
}
