package program

import "slices"

// Condition is a place where a step goes one of two ways. It is true where Test, a comparison, holds: between
// the operands Left and Right of Node, or else between Value and zero.
type Condition struct {
	Step        ValueID
	Test        Fn
	Node        *Expr
	Left, Right int // Right may be Zero
	Value       ValueID

	// Text is the subject of the two predicates, which say that a way was missed. A way that has none does not count.
	Text, NeverTrue, NeverFalse string

	BySizes bool // it reads coordinates, and no input
}

// Zero stands for the number 0 as the Right of a Condition.
const Zero = -1

// Ways is a set of the ways that a Condition can go.
type Ways uint8

// The ways.
const (
	WentFalse Ways = 1 << iota
	WentTrue
	BothWays = WentFalse | WentTrue
)

// Missed says what the condition has not done, or nothing.
func (c Condition) Missed(went Ways) string {
	switch {
	case went == 0 && c.NeverFalse != "":
		return "was never decided"
	case went&WentTrue == 0:
		return c.NeverTrue
	case went&WentFalse == 0:
		return c.NeverFalse
	}
	return ""
}

// IsComparison reports whether f is one of the six comparisons.
func (f Fn) IsComparison() bool {
	return slices.Contains([]Fn{FnLess, FnLeq, FnMore, FnGeq, FnEq, FnNeq}, f)
}

// Walk visits the nodes of an expression, operands first. x may be nil.
func (x *Expr) Walk(visit func(*Expr)) {
	if x != nil {
		for _, arg := range x.Args {
			arg.Walk(visit)
		}
		visit(x)
	}
}

// Conditions lists the conditions of the steps that an output needs, in order. It leaves out those of sizes and
// params alone, which cannot go both ways in one run.
func (p *Program) Conditions() []Condition {
	f := conditionFinder{Program: p, reads: make([]variety, len(p.Values))}
	for id, needed := range p.Needed() {
		if needed {
			f.step = ValueID(id)
			f.inStep(&p.Values[id])
		}
	}
	return f.found
}

// variety is what makes a value differ between elements.
type variety uint8

const (
	coordinates variety = 1 << iota
	data
)

type conditionFinder struct {
	*Program
	reads []variety // by ValueID
	step  ValueID
	found []Condition
}

func (f *conditionFinder) add(c Condition, reads variety) {
	if c.Step, c.BySizes = f.step, reads == coordinates; reads != 0 {
		f.found = append(f.found, c)
	}
}

func truthOf(c Condition, text string) Condition {
	c.Text, c.NeverTrue, c.NeverFalse = text, "was never true", "was never false"
	return c
}

func (f *conditionFinder) inStep(v *Value) {
	reads := f.readsOf(v.Expr)
	for _, arg := range v.Args {
		reads |= f.reads[arg]
	}
	if v.Op == OpInput {
		reads = data
	}
	f.reads[f.step] = reads
	v.Expr.Walk(f.inNode)
	switch {
	case v.Op == OpExpr && (v.Expr.Fn == FnAnd || v.Expr.Fn == FnOr):
		f.add(truthOf(Condition{Test: FnNeq, Value: f.step}, f.ExprText(v.Expr)), reads)
	case v.Reduce.IsLogical():
		f.add(truthOf(Condition{Test: FnNeq, Value: f.step}, string(v.Reduce)+" of "+f.Values[v.Args[0]].Name), reads)
	case v.Op.TakesIDs():
		id := v.Args[1]
		if origin := f.Values[f.Origin(id)]; origin.Op.Effect() != Locates && !origin.Type.DType.IsUnsigned() {
			f.add(Condition{Test: FnLess, Value: id, Text: f.Values[id].Name, NeverTrue: "never held a negative id"}, f.reads[id]&data)
		}
	}
}

func (f *conditionFinder) readsOf(x *Expr) (reads variety) {
	x.Walk(func(node *Expr) {
		//exhaustive:ignore only these leaves differ between elements
		switch node.Fn {
		case FnValue:
			reads |= f.reads[node.Value]
		case FnIndex:
			reads |= coordinates
		}
	})
	return reads
}

func (f *conditionFinder) inNode(x *Expr) {
	// Each side is a condition of its own, since a tie shows neither.
	sides := func(right int, neverBelow, neverAbove string) {
		c := Condition{Node: x, Right: right, Text: f.ExprText(x)}
		if c.Test, c.NeverTrue = FnLess, neverBelow; right != Zero || !x.DType.IsUnsigned() {
			f.add(c, f.readsOf(x))
		}
		c.Test, c.NeverTrue = FnMore, neverAbove
		f.add(c, f.readsOf(x))
	}
	took := func(operand int) string { return "never took " + f.ExprText(x.Args[operand]) }
	//exhaustive:ignore the others go only one way
	switch x.Fn {
	case FnMin:
		sides(1, took(0), took(1))
	case FnMax:
		sides(1, took(1), took(0))
	case FnRelu, FnAbs:
		sides(Zero, "never met a negative value", "never met a positive value")
	case FnWhere, FnNot:
		f.inTruth(x, 0)
	case FnAnd, FnOr:
		f.inTruth(x, 0)
		f.inTruth(x, 1)
	case FnLess, FnLeq, FnMore, FnGeq, FnEq, FnNeq:
		f.add(truthOf(Condition{Test: x.Fn, Node: x, Right: 1}, f.ExprText(x)), f.readsOf(x))
	}
}

// inTruth adds an operand that is taken for true or false, unless it is a condition already.
func (f *conditionFinder) inTruth(x *Expr, operand int) {
	test := x.Args[operand].Uncast()
	if test.Fn == FnValue {
		origin := f.Values[f.Origin(test.Value)]
		if origin.Reduce.IsLogical() || origin.Op == OpExpr &&
			(origin.Expr.Fn.IsComparison() || slices.Contains([]Fn{FnAnd, FnOr, FnNot}, origin.Expr.Fn)) {
			return
		}
	}
	if !test.Fn.IsComparison() && test.Fn != FnNot {
		f.add(truthOf(Condition{Test: FnNeq, Node: x, Left: operand, Right: Zero}, f.ExprText(test)), f.readsOf(test))
	}
}
