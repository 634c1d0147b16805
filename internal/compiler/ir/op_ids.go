package ir

// CheckIDs copies the largest id of a take to the host, which compares it with Along when the call has ended.
type CheckIDs struct {
	Origin
	Largest *Access // one i64
	Along   *Axis
	IDs     string // as the recipe names them
}

func (o *CheckIDs) operands() ([]*Expr, accesses, accesses) {
	return nil, accesses{&o.Largest}, nil
}
