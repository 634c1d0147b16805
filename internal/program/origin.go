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
	var results []ValueID
	for _, output := range p.Outputs {
		results = append(results, output.Value)
	}
	return p.Sources(results...)
}

// Sources says of each value whether it is one of the results, or one of them depends on it.
func (p *Program) Sources(results ...ValueID) []bool {
	read := make([]bool, len(p.Values))
	for _, id := range results {
		read[id] = true
	}
	for id := len(p.Values) - 1; id >= 0; id-- {
		for _, arg := range p.Values[id].Args {
			read[arg] = read[arg] || read[id]
		}
	}
	return read
}
