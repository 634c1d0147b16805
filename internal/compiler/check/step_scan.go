package check

import (
	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

func init() {
	declare(Step{
		Name: "scan", Takes: recipe.AnOperand, check: (*checker).scan,
		Summary: "The running reduction of this tensor along an axis, across ranks too.",
		Options: recipe.Keys{
			alongKey,
			{Name: "op", Holds: recipe.OneOf("sum", "prod", "max", "min"), Default: "sum", Help: "The scan's reduction."},
			{Name: "exclusive", Holds: recipe.TrueOrFalse, Help: "Leaves each element out of its own prefix."},
		},
		Probe: Probe{Input: "split: m", Steps: "y: {scan: x, along: m}", Output: "[m, n], split: m"},
	})
}

func (c *checker) scan(s *stepFields) *program.Value {
	x := c.operand(s.subject)
	a, ok := c.axisOf(s, "along", x)
	kind := program.Reduction(c.choice(s.Fields, "op"))
	exclusive := c.boolean(s.Fields, "exclusive")
	if !ok || !c.finished(x, s.op) {
		return nil
	}
	value := moved(program.OpScan, x, a)
	value.Reduce, value.Exclusive = kind, exclusive
	value.Type.DType = reducedDType(x, value.Reduce)
	return value
}
