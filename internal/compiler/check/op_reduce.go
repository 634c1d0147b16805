package check

import (
	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

// over reads the axes that a step folds, of which there must be one at least.
func (c *checker) over(s stepFields, x *tensor, emptyFix string) ([]axis, bool) {
	node := s.Need("over", "over: n, or over: [m, n]")
	axes, ok := c.axes(node, x)
	if ok && len(axes) == 0 {
		c.Errorf(node.Pos, "%s needs at least one axis to go over", s.op).Fix("%s", emptyFix)
		return nil, false
	}
	return axes, ok
}

func (c *checker) reduce(s stepFields) *program.Value {
	x := c.operand(s.subject)
	axes, ok := c.over(s, x, "list the axes to reduce")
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

// reducedDType is the dtype of a local reduction or a scan of x.
func reducedDType(x *tensor, kind program.Reduction) program.DType {
	switch {
	case kind.IsLogical():
		return program.I32
	case x.DType.IsFloat() || kind == program.Mean:
		return arithmetic(x)
	case kind == program.Sum || kind == program.Prod:
		return program.I64
	}
	return x.DType
}

func (c *checker) matmul(s stepFields) *program.Value {
	if s.subject.Kind != recipe.List || len(s.subject.Items) != 2 {
		c.Errorf(s.subject.Pos, "matmul takes a list of two operands").Fix("write {matmul: [a, b], over: axis}")
		return nil
	}
	a, b := c.operand(s.subject.Items[0]), c.operand(s.subject.Items[1])
	axes, ok := c.over(s, a, "for an outer product, write the expression a * b")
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
