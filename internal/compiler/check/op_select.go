package check

import (
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

// topK returns the step's values. define puts their indexes before them.
func (c *checker) topK(s stepFields) *program.Value {
	x := c.operand(s.subject)
	over, ok := c.axis(s.Need("over", "over: experts"), x)
	into, intoOK := c.axis(s.Need("into", "into: slots"), nil)
	if x == nil || !ok || !intoOK || !c.finished(x, s.op) || !c.pickable(s, x, over) || !c.fresh(x, x.Axes, into) {
		return nil
	}
	value := moved(program.OpTopValue, x, over)
	value.Into = []string{into.name}
	value.Type.Axes = replaced(x.Axes, []string{over.name}, value.Into)
	value.Type.Layout = apart(x.Layout, value.Across)
	return value
}

// pickable reports whether a top_k can go over an axis. A split one needs across, since it communicates.
func (c *checker) pickable(s stepFields, x *tensor, over axis) bool {
	dim, split := x.Layout.SplitOf(over.name)
	if split && s.Get("across") == nil {
		c.notWhole(s.op, x, over).Fix("add across: %s to pick among the winners of all blocks, or %s", dim, wholeFix(x, dim))
		return false
	}
	return c.payload(x, over) && c.confirmAcross(s, dim)
}

func topIndex(values program.Value) program.Value {
	index := values
	index.Op, index.Name, index.Args = program.OpTopIndex, values.Name+".index", slices.Clone(values.Args)
	index.Type.DType, index.Natural = program.I32, program.I32
	return index
}

func (c *checker) take(s stepFields) *program.Value {
	table, at := c.operand(s.subject), c.operand(s.Need("at", "at: ids"))
	a, ok := c.along(s, table)
	zero := c.choice(s.Get("outside"), "outside", "error", "zero") == "zero"
	if at == nil || !ok || !c.additive(table, "a lookup") || !c.finished(at, "a lookup") || !c.offRows(at, a) {
		return nil
	}
	if at.DType.IsFloat() {
		c.Errorf(at.pos, "ids must be integers, but %s is %s", at.name, at.DType).
			Fix("give it dtype i32 or i64, or convert it in a step {expr: %s, as: i32}", at.name)
		return nil
	}
	rest := *table // what lines up with the ids
	rest.Axes = without(table.Axes, a.name)
	var terms program.Layout
	if dim, split := table.Layout.SplitOf(a.name); split {
		if !c.seesAllIDs(table, at, dim) {
			return nil
		}
		rest.Layout, terms.Partials = apart(table.Layout, dim), []program.Partial{{Dim: dim, Reduce: program.Sum}}
	}
	result, ok := c.meet([]*tensor{&rest, at}, replaced(table.Axes, []string{a.name}, without(at.Axes, rest.Axes...)))
	result.DType, result.Layout = table.DType, c.join(result.Layout, terms)
	if !ok || !c.oneKind(table, result.Layout) {
		return nil
	}
	return &program.Value{Op: program.OpTake, Type: result, Args: ids(table, at), Axis: a.name, ZeroOutside: zero}
}

// seesAllIDs reports whether every rank along dim, which holds a block of the table, has all the ids.
func (c *checker) seesAllIDs(table, at *tensor, dim string) bool {
	if at.Layout.Rows == nil && formOf(along(at.Layout, dim)) == wholeForm {
		return true
	}
	e := c.Errorf(at.pos, "%s is %s, so each of its blocks needs all the ids, but %s is %s",
		table.name, describe(table.Layout), at.name, describe(at.Layout))
	if at.Layout.Rows != nil {
		e.Fix("make the table whole first, in a step %s", wholeStep(table, dim))
	} else {
		e.Fix("make one of them whole first, in a step %s or %s", wholeStep(at, dim), wholeStep(table, dim))
	}
	return false
}
