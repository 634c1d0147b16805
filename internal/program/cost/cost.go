// Package cost works out what one call sends and multiplies, for `cclgen explain` and for benchmarks.
// Counts are floats, because dispatched rows may be an expectation, and so that no product overflows.
package cost

import (
	"math"

	"github.com/cclgen/cclgen/internal/program"
)

// Traffic holds the rows of each dispatch, by its step and then [from][to] by rank, and its parcels under
// ParcelsOf(step). What is missing is taken to be uniform.
type Traffic map[string][][]int64

// Of returns the bytes that the busiest rank sends to others, and the FLOPs of all ranks' matmuls.
func Of(work *program.Work, binding *program.Binding, traffic Traffic) (wireBytes, flops int64) {
	var most, multiplyAdds float64
	for index := range binding.Ranks {
		r := Rank{binding, index, traffic}
		most = max(most, r.Sends(work.Sends))
		for _, product := range work.Products {
			multiplyAdds += r.count(product)
		}
	}
	return saturate(most), saturate(2 * multiplyAdds)
}

func saturate(x float64) int64 {
	if x >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(math.Round(x))
}

// Rank is one rank at bound sizes.
type Rank struct {
	Binding *program.Binding
	Index   int
	Traffic Traffic
}

// Sends returns the bytes that the rank sends to others, by the ring algorithms.
func (r Rank) Sends(sends []program.Send) (bytes float64) {
	for _, send := range sends {
		bytes += r.elementsSent(send) * float64(send.ElementBytes)
	}
	return bytes
}

func (r Rank) elementsSent(s program.Send) float64 {
	_, ranks := r.Binding.Coordinate(r.Index, s.Dim)
	if s.Norm != nil {
		ranks = r.Sharers(s.Norm)
	}
	elements, others := r.count(s.Elements), float64(max(ranks-1, 0))
	switch s.Pattern {
	case program.SendRing:
		return 2 * others / (others + 1) * elements
	case program.SendToAll:
		return others * elements
	case program.SendDealt:
		return max(elements-r.count(s.Kept), 0)
	case program.SendFromRoot:
		if r.PlacesAfter(program.Place{Dim: s.Dim, At: s.Root}) < ranks-1 {
			return elements
		}
	case program.SendToRoot:
		if r.PlacesAfter(program.Place{Dim: s.Dim, At: s.Root}) > 0 {
			return elements
		}
	case program.SendToLater:
		return float64(r.Halo(s.Reach).sent(1)) * elements
	case program.SendToEarlier:
		return float64(r.Halo(s.Reach).sent(-1)) * elements
	case program.SendToExperts:
		rows := r.Rows(s.Dispatch)
		return (rows.Sent - rows.Staying) * elements
	case program.SendParcels:
		parcels := r.Parcels(s.Dispatch)
		return (parcels.Sent - parcels.Staying) * elements
	case program.SendHome:
		rows := r.Rows(s.Dispatch)
		return (rows.Received - rows.Staying) * elements
	}
	return 0
}

func (r Rank) count(factors program.Count) float64 {
	n := 1.0
	for _, f := range factors {
		switch {
		case f.Size != nil:
			n *= float64(r.Binding.Eval(f.Size))
		case f.Block != nil:
			n *= r.block(*f.Block)
		case f.OnRoot != nil:
			n *= float64(1 - min(r.PlacesAfter(*f.OnRoot), 1))
		case f.Edges != nil:
			n *= float64(r.Edges(f.Edges))
		case f.Received != nil:
			n *= r.Rows(f.Received).Received
		}
	}
	return n
}

// blocks returns a split axis's table, and this rank's place in it.
func (r Rank) blocks(split program.Split) (starts []int64, at int) {
	at, _ = r.Binding.Coordinate(r.Index, split.Dim)
	return r.Binding.Blocks[split], at
}

func (r Rank) block(split program.Split) float64 {
	starts, at := r.blocks(split)
	return float64(starts[at+1] - starts[at])
}

// PlacesAfter says how far along the ring of a mesh dimension the rank is from a place.
func (r Rank) PlacesAfter(place program.Place) int {
	at, size := r.Binding.Coordinate(r.Index, place.Dim)
	return (at - int(r.Binding.Eval(place.At)) + size) % size
}
