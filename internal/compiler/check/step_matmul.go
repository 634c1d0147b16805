package check

import (
	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

func init() {
	declare(Step{
		Name: "matmul", Takes: recipe.Tuple(2, recipe.AnOperand), check: (*checker).matmul,
		Summary: "[a, b]: the sum of a * b over axes that both have. Other shared axes are batch axes.",
		Options: recipe.Keys{overKey},
		Probe:   Probe{Input: "split: m", Steps: "y: {matmul: [x, w], over: n}", Output: "[m, k], split: m"},
	})
}

func (c *checker) matmul(s *stepFields) *program.Value {
	if s.subject.Kind != recipe.List || len(s.subject.Items) != 2 {
		c.Errorf(s.subject.Pos, "matmul takes a list of two operands").Fix("write {matmul: [a, b], over: axis}")
		return nil
	}
	a, b := c.operand(s.subject.Items[0]), c.operand(s.subject.Items[1])
	axes, ok := c.someAxes(s, "over", a, "for an outer product, write the expression a * b")
	if a == nil || b == nil || !ok {
		return nil
	}
	if !c.finished(a, s.op) || !c.finished(b, s.op) || !c.payload(a, axes...) || !c.payload(b, axes...) {
		return nil
	}
	if !c.uncrossed(a, b, axes) {
		return nil
	}
	product, ok := c.meet([]*tensor{a, b}, union(a.Axes, b.Axes))
	if !ok {
		return nil
	}
	product.DType = program.I64
	if a.DType.IsFloat() || b.DType.IsFloat() {
		product.DType = arithmetic(a, b)
	}
	over := axisNames(axes)
	return &program.Value{Op: program.OpMatmul, Type: c.fold(product, over, program.Sum), Args: ids(a, b), Over: over}
}

// uncrossed refuses two tiled operands that split a contracted axis along different mesh dimensions.
// No one collective lets them meet, so the hint of a plain conflict would mislead.
func (c *checker) uncrossed(a, b *tensor, over []axis) bool {
	for _, k := range over {
		dimA, _ := a.Layout.SplitOf(k.name)
		dimB, _ := b.Layout.SplitOf(k.name)
		if dimA != dimB && isSplit(along(a.Layout, dimB)) && isSplit(along(b.Layout, dimA)) {
			c.Errorf(b.pos, "matmul goes over %s, which %s splits along %s and %s along %s", k.name, a.name, dimA, b.name, dimB).
				Fix("gather %s in both first, in the steps %s and %s", k.name, wholeStep(a, dimA), wholeStep(b, dimB))
			return false
		}
	}
	return true
}
