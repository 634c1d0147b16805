package result

import "slices"

// The plain collectives, by nccl-tests' names.
const (
	AllReduce     = "all_reduce"
	Broadcast     = "broadcast"
	Reduce        = "reduce"
	SendRecv      = "sendrecv"
	AllGather     = "all_gather"
	ReduceScatter = "reduce_scatter"
	AllToAll      = "alltoall"
	Gather        = "gather"
	Scatter       = "scatter"
)

// Collectives lists the values of File.Collective.
var Collectives = []string{AllReduce, Broadcast, Reduce, SendRecv, AllGather, ReduceScatter, AllToAll, Gather, Scatter}

// blockAlignment is the bytes to which nccl-tests rounds a rank's block down.
const blockAlignment = 16

// HasBlocks reports whether the collective's larger buffer is one block for each rank.
func HasBlocks(collective string) bool {
	return slices.Contains([]string{AllGather, ReduceScatter, AllToAll, Gather, Scatter}, collective)
}

// Reduces reports whether the collective takes an op.
func Reduces(collective string) bool {
	return slices.Contains([]string{AllReduce, Reduce, ReduceScatter}, collective)
}

// HasRoot reports whether the collective takes a root.
func HasRoot(collective string) bool {
	return slices.Contains([]string{Broadcast, Reduce, Gather, Scatter}, collective)
}

// BusFactor turns a collective's algorithm bandwidth into its bus bandwidth, as nccl-tests does.
func BusFactor(collective string, ranks int) float64 {
	others := ratio(float64(ranks-1), float64(ranks))
	switch {
	case collective == AllReduce:
		return 2 * others
	case HasBlocks(collective):
		return others
	}
	return 1
}

// Count gives nccl-tests' count and size columns for a request of so many bytes. Both may be 0.
func Count(collective string, bytes, elementSize int64, ranks int) (count, size int64) {
	if bytes < 1 || elementSize < 1 || ranks < 1 {
		return 0, 0
	}
	count = bytes / elementSize
	if !HasBlocks(collective) {
		return count, count * elementSize
	}
	count /= int64(ranks)
	count -= count % max(1, blockAlignment/elementSize)
	return count, count * elementSize * int64(ranks)
}
