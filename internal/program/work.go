package program

// Work is what the compiled schedule sends and multiplies in one call, at any sizes. Package cost evaluates it.
type Work struct {
	Sends    []Send  `json:",omitempty"`
	Products []Count `json:",omitempty"` // the multiply-adds of each GEMM
}

// Send is one op's traffic among the ranks along Dim, or among those of them that share Norm's groups.
type Send struct {
	Pattern      Pattern
	Dim          string
	Norm         *Norm `json:",omitempty"`
	ElementBytes int64 // on the wire
	Elements     Count `json:",omitempty"` // of the operand, or of one row

	Kept     Count  `json:",omitempty"` // SendDealt: the elements that stay
	Root     *Expr  `json:",omitempty"` // SendFromRoot, SendToRoot: its position along Dim
	Reach    *Reach `json:",omitempty"` // SendToLater, SendToEarlier
	Dispatch *Route `json:",omitempty"` // SendToExperts, SendParcels, SendHome
}

// Pattern says where an operand's elements go.
type Pattern string

// The patterns.
const (
	SendRing      Pattern = "ring"       // an all-reduce
	SendToAll     Pattern = "to all"     // a copy to each other rank
	SendDealt     Pattern = "dealt"      // each element to one rank
	SendFromRoot  Pattern = "from root"  // along a chain
	SendToRoot    Pattern = "to root"    // one message from each other rank
	SendToLater   Pattern = "to later"   // halo rows
	SendToEarlier Pattern = "to earlier" // halo rows
	SendToExperts Pattern = "to experts" // dispatched rows
	SendParcels   Pattern = "parcels"    // dispatched tokens, once to each rank that has any of their experts
	SendHome      Pattern = "home"       // the rows' results
)

// Count is a product of factors.
type Count []Factor

// Factor is the extent of an axis on one rank. One field is set.
type Factor struct {
	Size     *Expr  `json:",omitempty"` // an i64 expression over sizes
	Block    *Split `json:",omitempty"` // the rank's block
	OnRoot   *Place `json:",omitempty"` // 1 there, and 0 elsewhere
	Edges    *Norm  `json:",omitempty"` // the groups whose moments the rank shares
	Received *Route `json:",omitempty"` // the rows that reach the rank
}

// Place is a position along a mesh dimension.
type Place struct {
	Dim string
	At  *Expr
}

// Norm is how a group norm divides its channels.
type Norm struct {
	Channels Split // Dim is empty if they are whole
	Groups   *Expr
	OwnTeam  bool `json:",omitempty"` // only ranks that share groups communicate
}

// Reach is how far past its own block a rank reads: from Low rows after its start to High after its end.
type Reach struct {
	Block     Split
	Low, High *Expr
	Wrap      bool `json:",omitempty"`
}

// Route is a dispatch, with the axes that it deals.
type Route struct {
	Step            string
	Tokens, Experts Split
	Slots           string
}
