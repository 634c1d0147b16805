package ir

// CountRows counts the rows for each expert and the parcels for each rank, and numbers them in Place and Parcel.
type CountRows struct {
	Origin
	Route         *Route
	IDs, Counts   *Access
	Owners        *Access // the rank of each expert
	Place, Parcel *Access
}

// ReadCounts brings every rank's counts to the host and waits for them. It fixes the extents of the
// route's rows.
type ReadCounts struct {
	Origin
	Route  *Route
	Counts *Access
	Starts *Access // uploaded by PlaceRows; listed here so that nothing about rows comes earlier
}

// PlaceRows fills the tables of the side that has the tokens.
type PlaceRows struct {
	Origin
	Route                       *Route
	IDs, Owners, Parcel, Starts *Access
	Place                       *Access // by token and slot: the sent row, or -1 if it is dropped or stays on this rank
	Own                         *Access // by token and slot: the received row if it stays, or else -1
	Source                      *Access // by sent row: token * slots + slot
	ParcelOf                    *Access // by sent row: the delivered parcel, on the rank that gets it
	TokenOf                     *Access // by parcel
}

// LabelRows fills the tables of the side that has the experts.
type LabelRows struct {
	Origin
	Route    *Route
	Starts   *Access
	ExpertOf *Access // by received row: the local expert
	Arrival  *Access // by received row: where an Exchange of sent rows puts it
	RowOf    *Access // by foreign row: the received row
}

// Exchange sends one message to each peer: sent rows or parcels to their experts, or foreign rows home.
type Exchange struct {
	Origin
	Route   *Route
	In, Out *Access
}

// Cargo is Sent, Parcels or Foreign.
func (o *Exchange) Cargo() AxisKind { return o.In.Buffer.Dims[0].Kind }

// Stream is Comm.
func (*ReadCounts) Stream() Stream { return Comm }

// Stream is Comm.
func (*Exchange) Stream() Stream { return Comm }

func (o *CountRows) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.IDs}, accesses{&o.Counts, &o.Owners, &o.Place, &o.Parcel}
}

func (o *ReadCounts) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.Counts}, accesses{&o.Starts}
}

func (o *PlaceRows) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.IDs, &o.Owners, &o.Parcel, &o.Starts, &o.Place},
		accesses{&o.Starts, &o.Place, &o.Own, &o.Source, &o.ParcelOf, &o.TokenOf}
}

func (o *LabelRows) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.Starts}, accesses{&o.ExpertOf, &o.Arrival, &o.RowOf}
}

func (o *Exchange) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.In}, accesses{&o.Out}
}
