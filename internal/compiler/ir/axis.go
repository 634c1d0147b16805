// Package ir is the compiler's intermediate form: what one rank does, as plain data. Extents are
// symbolic, so one plan serves every size and rank count.
package ir

// Axis is a range of positions. Loops run over axes, and buffers are laid out along them.
type Axis struct {
	Name string // unique among the plan's axes
	Kind AxisKind

	// Parent is the axis that this one is a sub-range of, if any.
	Parent *Axis

	Size     string    // Whole: the recipe's name for it
	Team     *Team     // Block, Members, OnRoot
	Block    *Axis     // Piece, Inbox: the split that they follow
	Pipeline *Pipeline // Slice, Piece; Inbox if its collective goes piece by piece
	Route    *Route    // the axes of a dispatch, and a Slice of one
	Norm     *Norm     // Groups, Edges; Segments of a norm's moments

	At       Expr      // OnRoot: the root's place in Team
	Reach    *Reach    // Below, Above, Top, Bottom
	Transfer *Transfer // Round, RoundOutbox, RoundInbox

	// Kept and Reduced are the axes of the reduction that RowSegments or ColumnSegments divides.
	Kept, Reduced []*Axis
}

// AxisKind says where an axis's extent, and its place in its parent, come from.
type AxisKind int

// Axes that are known once sizes are bound.
const (
	Whole          AxisKind = iota // a size of the recipe
	Block                          // this rank's block of Parent
	Members                        // the ranks of Team
	RowSegments                    // parts of a reduction that a row of threads makes together
	ColumnSegments                 // parts of a reduction that each thread makes alone
	Groups                         // the groups of a norm that this rank holds channels of
	Edges                          // the groups of a norm that other ranks may share
	Inbox                          // rows that a reduce-scatter receives when it is not one vendor call
	OnRoot                         // one position on a root, and none on the other ranks of Team
	Below                          // the rows of Parent before this rank's block that Reach needs
	Above                          // those after it
	Top                            // the last rows of the block Parent, which may be Below another
	Bottom                         // its first rows, which may be Above another
	Round                          // the elements of each box that one round of a Transfer moves
	RoundOutbox                    // staging for what a round sends
	RoundInbox                     // staging for what a round receives
	Pair                           // a value and its index
	Counters                       // one count per chunk and expert, one per chunk and rank, then a fault record
	Starts                         // where rows and parcels start, on both sides of the wire
)

// Axes that change during a call.
const (
	Sent       AxisKind = iota + Starts + 1 // the rows that leave this rank, by chunk and expert
	Received                                // the rows that reach it, by chunk, expert and sender
	Foreign                                 // those of them that came from other ranks, by chunk, sender and expert
	Parcels                                 // the tokens that leave this rank, once for each rank that needs them
	Delivered                               // the parcels that reach it, by chunk and sender
	Slice                                   // the current chunk of Parent
	Piece                                   // the current chunk of the current peer's block of Parent
	Expert                                  // the current expert of Parent
	ExpertRows                              // that expert's rows of Parent
)

// Root returns the outermost axis that a is a sub-range of.
func (a *Axis) Root() *Axis {
	for a.Parent != nil {
		a = a.Parent
	}
	return a
}

// Within reports whether a is outer or a sub-range of it.
func (a *Axis) Within(outer *Axis) bool {
	for a != nil && a != outer {
		a = a.Parent
	}
	return a != nil
}

// Team is a set of ranks with a communicator: a dimension of the mesh, or the ranks that share a
// norm's groups.
type Team struct {
	Name  string
	Label string // of a dimension of the mesh: Name, made safe for C++
	Norm  *Norm  // nil for a dimension of the mesh
}

// Pipeline runs its ops chunk by chunk, so that one chunk's collective overlaps another's compute.
type Pipeline struct {
	Name   string
	Chunks Expr
	Step   string // that asks for it
	Along  *Axis  // what a rank cuts into chunks
}

// Route is the traffic of one dispatch, which its combines retrace.
type Route struct {
	Name                    string
	Step                    string // the dispatch, as the recipe names it
	Tokens, Slots, Experts  *Axis
	Ranks                   *Axis // the size of the mesh dimension
	Sent, Received, Foreign *Axis
	Parcels, Delivered      *Axis
	Chunks                  Expr // nil for one chunk
}

// Counted returns the axes whose extents come from the route's counts.
func (r *Route) Counted() []*Axis {
	return []*Axis{r.Sent, r.Received, r.Foreign, r.Parcels, r.Delivered}
}

// Norm is how a group norm divides its channels.
type Norm struct {
	Name     string
	Channels *Axis
	Count    Expr // of groups, over all ranks
	Groups   *Axis
	Team     *Team // nil if every group is on one rank
}
