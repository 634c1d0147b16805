package check

import (
	"fmt"

	"github.com/cclgen/cclgen/runtime/program"
)

const reductionFix = "remove it: the operand's partial kind decides the reduction, " +
	"as with partial: max on an input, or a step {max: x, over: axis} over a split axis"

// collective reads what the plain collectives share. The result is whole until the caller says
// otherwise.
func (c *checker) collective(s stepFields, op program.Op) (*program.Value, *tensor) {
	value := &program.Value{
		Op:      op,
		InPlace: c.boolean(s.Get("in_place"), "in_place"),
		Chunks:  c.count(s.Get("chunks"), "chunks"),
	}
	x := c.operand(s.subject)
	if x != nil {
		value.Args, value.Type = ids(x), program.Type{DType: x.DType, Axes: x.Axes}
	}
	return value, x
}

// reducing is collective for the ones that finish a partial. It fails with a nil value.
func (c *checker) reducing(s stepFields, op program.Op) (*program.Value, *tensor) {
	value, x := c.collective(s, op)
	value.Native = c.choice(s.Get("accumulate"), "accumulate", "native", "f32") == "native"
	if x == nil {
		return nil, nil
	}
	if !isPartial(x.Layout) {
		c.wrongLayout(s.op, "a partial", x)
		return nil, nil
	}
	value.Across, value.Reduce = x.Layout.Partials[0].Dim, x.Layout.Partials[0].Reduce
	return value, x
}

func (c *checker) allReduce(s stepFields) *program.Value {
	value, _ := c.reducing(s, program.OpAllReduce)
	return value
}

func (c *checker) reduceScatter(s stepFields) *program.Value {
	value, x := c.reducing(s, program.OpReduceScatter)
	a, ok := c.splitAxis(s.Need("split", "split: n"), x)
	if value == nil || !ok || !c.has(x, a) {
		return nil
	}
	value.Axis = a.name
	value.Type.Layout.Splits = []program.Split{{Axis: a.name, Dim: value.Across}}
	return value
}

func (c *checker) allGather(s stepFields) *program.Value {
	value, x := c.collective(s, program.OpAllGather)
	if x == nil {
		return nil
	}
	if !isSplit(x.Layout) {
		c.wrongLayout(s.op, "a split", x)
		return nil
	}
	value.Axis, value.Across = x.Layout.Splits[0].Axis, x.Layout.Splits[0].Dim
	return value
}

// wrongLayout reports a collective that does not suit its operand, and names the one that does.
func (c *checker) wrongLayout(op, wanted string, x *tensor) {
	fix := "it needs no collective: use it as it is"
	switch {
	case x.Layout.Rows != nil:
		fix = fmt.Sprintf("rows leave only through {combine: %s}", x.name)
	case isPartial(x.Layout):
		fix = fmt.Sprintf("{all_reduce: %s} makes a partial whole", x.name)
	case isSplit(x.Layout):
		fix = fmt.Sprintf("{all_gather: %s} joins its blocks; {sum: %s, over: %s} makes a partial of them",
			x.name, x.name, x.Layout.Splits[0].Axis)
	case c.program.Values[x.id].Op == program.OpInput && op == string(program.OpAllGather):
		fix = fmt.Sprintf("if each rank holds a block, declare %s with split: axis", x.name)
	case c.program.Values[x.id].Op == program.OpInput:
		fix = fmt.Sprintf("if each rank holds its own term, declare %s with partial: sum", x.name)
	}
	c.Errorf(x.pos, "%s needs %s operand, but %s is %s", op, wanted, x.name, describe(x.Layout)).Fix("%s", fix)
}
