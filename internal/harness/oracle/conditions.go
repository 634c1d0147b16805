package oracle

import (
	"sync/atomic"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/branch"
)

// Tally records which ways a program's conditions have gone in the elements that were verified. A choice that
// rounding leaves open counts for neither way. Several oracles may share one, also at the same time.
type Tally struct {
	ways    []atomic.Uint32
	atNode  map[*program.Expr][]watched
	atValue map[program.ValueID][]watched
}

// watched is a condition, with its place in Tally.ways.
type watched struct {
	branch.Condition
	ways *atomic.Uint32
}

// NewTally returns a tally of branch.Conditions(p).
func NewTally(p *program.Program) *Tally {
	conditions := branch.Conditions(p)
	t := &Tally{
		ways:   make([]atomic.Uint32, len(conditions)),
		atNode: map[*program.Expr][]watched{}, atValue: map[program.ValueID][]watched{},
	}
	for i, c := range conditions {
		if w := (watched{c, &t.ways[i]}); c.Node != nil {
			t.atNode[c.Node] = append(t.atNode[c.Node], w)
		} else {
			t.atValue[c.Value] = append(t.atValue[c.Value], w)
		}
	}
	return t
}

// Ways returns the ways that each condition has gone.
func (t *Tally) Ways() []branch.Ways {
	ways := make([]branch.Ways, len(t.ways))
	for i := range ways {
		ways[i] = branch.Ways(t.ways[i].Load())
	}
	return ways
}

// RecordIn makes the oracle add to a tally of its own program. It comes before any Verify.
func (o *Oracle) RecordIn(t *Tally) { o.conditions = t }

// noteNode reads the operands of a node, which have one shape.
func (t *Tally) noteNode(x *program.Expr, args []block) {
	if t == nil {
		return
	}
	for _, c := range t.atNode[x] {
		if c.Right == branch.Zero {
			c.note(args[c.Left], nil)
		} else {
			c.note(args[c.Left], &args[c.Right])
		}
	}
}

// noteValue reads a value.
func (t *Tally) noteValue(id program.ValueID, b block) {
	if t == nil {
		return
	}
	for _, c := range t.atValue[id] {
		c.note(b, nil)
	}
}

// note compares a with b, or with zero, until it has seen both ways.
func (c watched) note(a block, b *block) {
	ways, wanted, t := branch.Ways(c.ways.Load()), comparisons[c.Test], integersOf(a.dtype)
	for i := 0; i < a.len() && ways != branch.BothWays; i++ {
		var possible outcomes
		switch {
		case a.floats != nil && b != nil:
			possible = a.floats[i].compare(b.floats[i])
		case a.floats != nil:
			possible = a.floats[i].compare(span{})
		default:
			x, y := a.ints[i], intSpan{}
			if b != nil {
				y = b.ints[i]
			}
			possible = compareRanges(t.order(x.lo), t.order(x.hi), t.order(y.lo), t.order(y.hi))
		}
		if possible&wanted == 0 {
			ways |= branch.WentFalse
		} else if possible&^wanted == 0 {
			ways |= branch.WentTrue
		}
	}
	for known := c.ways.Load(); known|uint32(ways) != known; known = c.ways.Load() {
		c.ways.CompareAndSwap(known, known|uint32(ways))
	}
}
