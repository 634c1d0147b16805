package program

// Origin follows steps that only convert or move a value back to where it comes from.
func (p *Program) Origin(id ValueID) ValueID {
	for v := &p.Values[id]; v.Op.Effect() == Relocates || v.Op.Effect() == Moves || v.Op == OpExpr && v.Expr.Fn == FnValue; v = &p.Values[id] {
		id = v.Args[0]
	}
	return id
}

// Needed says of each value whether an output depends on it.
func (p *Program) Needed() []bool {
	needed := make([]bool, len(p.Values))
	for _, output := range p.Outputs {
		needed[output.Value] = true
	}
	for id := len(p.Values) - 1; id >= 0; id-- {
		for _, arg := range p.Values[id].Args {
			needed[arg] = needed[arg] || needed[id]
		}
	}
	return needed
}
