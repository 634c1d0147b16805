package program

// Condition is a place where a step goes one of two ways. It is true where Test, a comparison, holds: between
// the operands Left and Right of Node, or else between Value and zero.
type Condition struct {
	Step        ValueID
	Test        Fn
	Node        *Expr
	Left, Right int // Right may be Zero
	Value       ValueID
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

// Conditions lists the conditions of all steps, in order.
func (p *Program) Conditions() []Condition { return nil }
