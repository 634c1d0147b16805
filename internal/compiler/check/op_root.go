package check

import (
	"fmt"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

// exprStep checks {expr: ...}. Its root, read as in a declaration, keeps a whole result on that root alone.
func (c *checker) exprStep(s stepFields) checked {
	value, node := c.expression(s.subject), s.Get("root")
	if value.Value == nil || node == nil {
		return value
	}
	have := value.Type.Layout
	if have.Rows != nil {
		c.Errorf(node.Pos, "dispatched rows cannot be kept on a root").Fix("bring them home with {combine: ...}, and gather the result")
		return checked{}
	}
	r := &layoutReader{checker: c, roles: map[string]string{}}
	if node.Kind != recipe.Map && len(have.Splits)+len(have.Partials) < len(c.dims()) {
		for _, dim := range dimsOf(program.Layout{Splits: have.Splits, Partials: have.Partials}) {
			r.roles[dim] = "taken" // so a bare root passes it by
		}
	}
	if !r.roots(node) {
		return checked{}
	}
	for _, root := range r.layout.Roots {
		from, to := along(have, root.Dim), along(r.layout, root.Dim)
		if formOf(from) != wholeForm && !sameLayout(from, to) {
			fix := "move it there in a step " + collectiveBetween(from, to, "...", root.Dim)
			if isRooted(from) {
				fix = "make it whole first, in a step " + collectiveBetween(from, program.Layout{}, "...", root.Dim)
			}
			c.Errorf(node.Pos, "root keeps a whole value on one rank, but this one is %s", describe(from)).Fix("%s", fix)
			return checked{}
		}
		value.Type.Layout = c.join(apart(value.Type.Layout, root.Dim), to)
	}
	return value
}

// keepStep writes the step that keeps a whole value on the roots of a layout.
func keepStep(operand string, l program.Layout) string {
	return fmt.Sprintf("{expr: %s, %s}", operand, layoutKeys(program.Layout{Roots: l.Roots}))
}
