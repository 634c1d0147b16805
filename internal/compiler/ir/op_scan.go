package ir

import "github.com/cclgen/cclgen/internal/program"

// ScanLines is what the two passes of a scan share. A line is all of In along one dimension.
type ScanLines struct {
	Kind   program.Reduction
	In     *Access
	Along  int     // the dimension of In
	Totals *Access // [lines..., segments]: the running total at the end of each segment
}

// ScanTotals is the first pass of a scan. It fills Totals.
type ScanTotals struct {
	Origin
	ScanLines
	Own *Access // the total of each line, if other ranks need it
}

// Scan writes the prefixes of each segment, starting from the totals of all that comes before it.
type Scan struct {
	Origin
	ScanLines
	Exclusive bool
	Ranks     *Access // every member's Own, or nil if the lines are whole
	Out       *Access
}

func (o *ScanTotals) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.In}, accesses{&o.Totals, &o.Own}
}

func (o *Scan) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.In, &o.Totals, &o.Ranks}, accesses{&o.Out}
}
