package ir

// TopK finds the indices of the largest elements along the last axis of In, largest first. The last
// axis of Out says how many.
type TopK struct {
	Origin
	In, Out   *Access
	Finalists *Access // scratch, [rows..., segments, slots]: the winners of each segment
}

func (o *TopK) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.In}, accesses{&o.Out, &o.Finalists}
}

// MergeTop picks the largest among the winners of all blocks of a split axis.
type MergeTop struct {
	Origin
	Over *Axis // the whole axis

	// In is [members, pair, rows..., slots]: each rank's values, then their global indices. An index
	// of Over's extent marks a slot that a short block could not fill.
	In          *Access
	Out, Values *Access // [rows..., slots]
}

func (o *MergeTop) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.In}, accesses{&o.Out, &o.Values}
}
