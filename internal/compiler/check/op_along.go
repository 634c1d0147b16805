package check

import (
	"cmp"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

// along reads the axis of x that a step works along. It fails for a nil x.
func (c *checker) along(s stepFields, x *tensor) (axis, bool) {
	a, ok := c.axis(s.Need("along", "along: n"), x)
	return a, ok && x != nil && c.payload(x, a)
}

// moved starts the value of an op that keeps x's type, and communicates if its axis is split.
func moved(op program.Op, x *tensor, a axis) *program.Value {
	across, _ := x.Layout.SplitOf(a.name)
	return &program.Value{Op: op, Type: x.Type, Args: ids(x), Axis: a.name, Across: across}
}

// additive reports whether t is finished or a partial sum, to whose terms an op can add zeros.
func (c *checker) additive(t *tensor, op string) bool { return isLinear(t.Type) || c.finished(t, op) }

func (c *checker) scan(s stepFields) *program.Value {
	x := c.operand(s.subject)
	a, ok := c.along(s, x)
	kind := program.Reduction(c.choice(s.Get("op"), "op", "sum", "prod", "max", "min"))
	exclusive := c.boolean(s.Get("exclusive"), "exclusive")
	if !ok || !c.finished(x, s.op) {
		return nil
	}
	value := moved(program.OpScan, x, a)
	value.Reduce, value.Exclusive = cmp.Or(kind, program.Sum), exclusive
	value.Type.DType = reducedDType(x, value.Reduce)
	return value
}

func (c *checker) shift(s stepFields) *program.Value {
	x := c.operand(s.subject)
	a, ok := c.along(s, x)
	by, wrap := c.offset(s.Get("by"), "by", intConst(1)), c.boolean(s.Get("wrap"), "wrap")
	if !ok || !c.additive(x, s.op) {
		return nil
	}
	value := moved(program.OpShift, x, a)
	value.Offset, value.Wrap = by, wrap
	return value
}

func (c *checker) window(s stepFields) *program.Value {
	x := c.operand(s.subject)
	a, ok := c.along(s, x)
	taps, tapsOK := c.axis(s.Need("into", "into: taps"), nil)
	centre := apply(program.FnDiv, program.I64, apply(program.FnSub, program.I64, sizeRef(taps.name), intConst(1)), intConst(2))
	before := c.offset(s.Get("before"), "before", centre)
	if !ok || !tapsOK || !c.additive(x, s.op) || !c.fresh(x, x.Axes, taps) {
		return nil
	}
	value := moved(program.OpWindow, x, a)
	value.Offset, value.Into = before, []string{taps.name}
	value.Type.Axes = slices.Concat(x.Axes, value.Into)
	return value
}
