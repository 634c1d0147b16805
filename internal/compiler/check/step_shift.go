package check

import (
	"cmp"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

func init() {
	declare(Step{
		Name: "shift", Takes: recipe.AnOperand, check: (*checker).shift,
		Summary: "out[i] = x[i - by] along an axis, across ranks too.",
		Options: recipe.Keys{
			alongKey,
			{Name: "by", Holds: recipe.AnInteger, Default: "1", Help: "How far to shift: an integer or an expression of sizes."},
			{Name: "wrap", Holds: recipe.TrueOrFalse, Help: "Brings what leaves one end in at the other, in place of zeros."},
		},
		Probe: Probe{Input: "split: m", Steps: "y: {shift: x, along: m, by: 1}", Output: "[m, n], split: m"},
	})
	declare(Step{
		Name: "window", Takes: recipe.AnOperand, check: (*checker).window,
		Summary: "out[i, t] = x[i + t - before], or 0 outside. A split axis exchanges halos.",
		Options: recipe.Keys{
			alongKey,
			intoKey("taps"),
			{Name: "before", Holds: recipe.AnInteger,
				Help: "How many taps precede each element: an integer or an expression of sizes. The default centres the window."},
		},
		Probe: Probe{Input: "split: m", Steps: "y: {window: x, along: m, into: k}", Output: "[m, n, k], split: m"},
	})
}

func (c *checker) shift(s *stepFields) *program.Value {
	x := c.operand(s.subject)
	a, ok := c.axisOf(s, "along", x)
	by, wrap := c.offset(s, "by"), c.boolean(s.Fields, "wrap")
	if !ok || !c.additive(x, s.op) {
		return nil
	}
	value := moved(program.OpShift, x, a)
	value.Offset, value.Wrap = by, wrap
	return value
}

func (c *checker) window(s *stepFields) *program.Value {
	x := c.operand(s.subject)
	a, ok := c.axisOf(s, "along", x)
	taps, tapsOK := c.axis(s.Get("into"), nil)
	centre := program.Apply(program.FnDiv, program.I64, program.Apply(program.FnSub, program.I64, program.SizeOf(taps.name), program.Int(1)), program.Int(2))
	before := cmp.Or(c.offset(s, "before"), centre)
	if !ok || !tapsOK || !c.additive(x, s.op) || !c.fresh(x, x.Axes, taps) {
		return nil
	}
	value := moved(program.OpWindow, x, a)
	value.Offset, value.Into = before, []string{taps.name}
	value.Type.Axes = slices.Concat(x.Axes, value.Into)
	return value
}
