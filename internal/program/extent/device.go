package extent

import "math"

// How many segments a reduction of so many results and terms is cut into, when a row of threads makes each
// together, or one thread alone. That depends on the device. The values are for the longest segments that a GPU
// gets, so a large reduction is counted rightly, and a small one, whose scratch is negligible, too low.
var (
	RowSegments    = binary("device.row_segments(%s, %s)", segmentsOf(256*4*1024))
	ColumnSegments = binary("device.column_segments(%s, %s)", segmentsOf(256))
)

func segmentsOf(longest float64) func(results, terms float64) float64 {
	return func(_, terms float64) float64 { return max(math.Ceil(terms/longest), 1) }
}

// RoundSize is how many elements a round takes of each message, if it may take so many.
var RoundSize = unary("round_size(%s)", func(most float64) float64 {
	if most >= 1024 {
		most -= math.Mod(most, 64)
	}
	return max(most, 1)
})
