package ir

// Reach is what a shift or window reads along a split axis: element i needs those from i + Low to i + High.
type Reach struct {
	Name      string
	Block     *Axis
	Low, High Expr
	Wrap      bool
}

// Halo brings each rank the rows that its Reach takes from other blocks. The first axis of every operand
// is the split one. Either pair is nil if nothing can be needed from that side.
type Halo struct {
	Origin
	Reach         *Reach
	Top, Below    *Access // the last rows of the own block go out, and those before it come in
	Bottom, Above *Access
}

// Shift receives a shift along a split axis straight into its result, which suits a result that has to be
// stored anyway. The first axis of both operands is the split one, and the Reach's Low and High are equal.
type Shift struct {
	Origin
	Reach                *Reach
	In, Out              *Access
	FromBelow, FromAbove bool // rows may come from that side
}

// Reinterpret copies a buffer to one with other axes and the same order of elements. It does nothing
// where the two share their memory.
type Reinterpret struct {
	Origin
	In, Out *Access
}

// IsFree reports whether no copy is needed.
func (o *Reinterpret) IsFree() bool { return o.In.Buffer.Viewed() == o.Out.Buffer.Viewed() }

// Stream is Comm.
func (*Halo) Stream() Stream { return Comm }

func (o *Halo) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.Top, &o.Bottom}, accesses{&o.Below, &o.Above}
}

// Stream is Comm.
func (*Shift) Stream() Stream { return Comm }

func (o *Shift) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.In}, accesses{&o.Out}
}

func (o *Reinterpret) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.In}, accesses{&o.Out}
}
