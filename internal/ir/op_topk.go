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
