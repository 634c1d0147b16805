package check

import (
	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

func init() {
	for name, summary := range map[string]string{
		"sum":  "Sums this tensor over axes. A split axis gives a partial sum.",
		"mean": "Averages this tensor over axes. A split axis gives a partial sum.",
		"max":  "The maximum of this tensor over axes. A split axis gives a partial max.",
		"min":  "The minimum of this tensor over axes. A split axis gives a partial min.",
		"prod": "The product of this tensor over axes. A split axis gives a partial prod.",
		"any":  "1 where any element along the axes is not 0, else 0. A split axis gives a partial any.",
		"all":  "1 where no element along the axes is 0, else 0. A split axis gives a partial all.",
	} {
		declare(Step{
			Name: name, Takes: recipe.AnOperand, Summary: summary, Options: recipe.Keys{overKey}, check: (*checker).reduce,
			Probe: Probe{Input: "split: m", Steps: "y: {" + name + ": x, over: n}", Output: "[m], split: m"},
		})
	}
}

func (c *checker) reduce(s *stepFields) *program.Value {
	x := c.operand(s.subject)
	axes, ok := c.someAxes(s, "over", x, "list the axes to reduce")
	if x == nil || !ok || !c.payload(x, axes...) {
		return nil
	}
	kind := program.Reduction(s.op)
	pending := kind // what is left to do across ranks
	if kind == program.Mean {
		pending = program.Sum
	}
	commutes := partialOf(x.Layout) == pending || pending == program.Sum && isLinear(x.Type)
	if !commutes && !c.finished(x, s.op) {
		return nil
	}
	over := axisNames(axes)
	result := c.fold(x.Type, over, pending)
	if !c.oneKind(x, result.Layout) {
		return nil
	}
	result.DType = reducedDType(x, kind)
	return &program.Value{Op: program.OpReduce, Type: result, Args: ids(x), Reduce: kind, Over: over}
}
