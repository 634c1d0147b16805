package check

import (
	"fmt"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

func init() {
	declare(Step{
		Name: "expr", Takes: recipe.AnExpr, check: (*checker).exprStep, noTwin: true,
		Summary: "An elementwise expression, whose operands line up by axis name.",
		Options: recipe.Keys{rootKey},
		Probe:   Probe{Input: "split: m", Steps: "y: x * x + 1", Output: "[m, n], split: m"},
		Refused: []Probe{{What: "a function of a partial", Input: "partial: sum", Steps: "y: exp(x)", Output: "[m, n], partial: sum"}},
	})
}

// exprStep checks {expr: ...}. Its root, read as in a declaration, keeps a whole result on that root alone.
func (c *checker) exprStep(s *stepFields) *program.Value {
	value, wide := c.expression(s.subject)
	s.wide = wide
	node := s.Get("root")
	if value == nil || node == nil {
		return value
	}
	have := value.Type.Layout
	if have.Rows != nil {
		c.Errorf(node.Pos, "dispatched rows cannot be kept on a root").Fix("bring them home with {combine: ...}, and gather the result")
		return nil
	}
	r := &layoutReader{checker: c, roles: map[string]string{}}
	if node.Kind != recipe.Map && len(have.Splits)+len(have.Partials) < len(c.dims()) {
		for _, dim := range dimsOf(program.Layout{Splits: have.Splits, Partials: have.Partials}) {
			r.roles[dim] = "taken" // so a bare root passes it by
		}
	}
	if !r.roots(node) {
		return nil
	}
	for _, root := range r.layout.Roots {
		from, to := along(have, root.Dim), along(r.layout, root.Dim)
		if formOf(from) != wholeForm && !sameLayout(from, to) {
			fix := "move it there in a step " + collectiveBetween(from, to, "...", root.Dim)
			if isRooted(from) {
				fix = "make it whole first, in a step " + collectiveBetween(from, program.Layout{}, "...", root.Dim)
			}
			c.Errorf(node.Pos, "root keeps a whole value on one rank, but this one is %s", describe(from)).Fix("%s", fix)
			return nil
		}
		value.Type.Layout = c.join(apart(value.Type.Layout, root.Dim), to)
	}
	return value
}

// keepStep writes the step that keeps a whole value on the roots of a layout.
func keepStep(operand string, l program.Layout) string {
	return fmt.Sprintf("{expr: %s, %s}", operand, layoutKeys(program.Layout{Roots: l.Roots}))
}
