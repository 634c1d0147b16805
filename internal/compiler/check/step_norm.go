package check

import (
	"math"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

func init() {
	declare(Step{
		Name: "group_norm", Takes: recipe.AnOperand, check: (*checker).groupNorm,
		Summary: "Normalizes this tensor within groups of an axis, communicating as its layout needs.",
		Options: recipe.Keys{
			{Name: "groups", Holds: recipe.ACount, Required: "groups: 32", Help: "The number of groups: an integer or a size."},
			{Name: "of", Holds: recipe.AName, Required: "of: channels", Help: "The axis that is cut into groups."},
			{Name: "over", Holds: recipe.Axes, Help: "The further axes that the statistics span."},
			{Name: "eps", Holds: recipe.ANumber, Default: "1e-5", Help: "Added to the variance: a number, a param or a size."},
			acrossKey, chunksKey,
		},
		Probe: Probe{Input: "split: m", Steps: "y: {group_norm: x, groups: 2, of: m}", Output: "[m, n], split: m"},
	})
}

func (c *checker) groupNorm(s *stepFields) *program.Value {
	x := c.operand(s.subject)
	value := &program.Value{
		Op:     program.OpGroupNorm,
		Groups: c.count(s, "groups"),
		Chunks: c.count(s, "chunks"),
	}
	eps := c.eps(s.OrDefault("eps"))
	of, ok := c.axis(s.Get("of"), x)
	over, overOK := c.axes(s.Get("over"), x)
	if x == nil || eps == nil || !ok || !overOK && s.Get("over") != nil {
		return nil
	}
	value.Axis, value.Over = of.name, axisNames(over)
	if i := slices.Index(value.Over, of.name); i >= 0 {
		c.Errorf(over[i].pos, "%s is both the grouped axis and under over", of.name).
			Fix("remove it from over: each group already spans its part of %s", of.name)
		return nil
	}
	if !c.finished(x, s.op) || !c.payload(x, append(over, of)...) {
		return nil
	}
	if value.Across, ok = c.momentsDim(x, append(over, of)); !ok || !c.confirmAcross(s, value.Across) {
		return nil
	}
	value.Args, value.Type = ids(x), x.Type
	value.Type.DType = arithmetic(x)
	value.Eps = epsAs(eps, value.Type.DType)
	return value
}

// epsAs converts an eps as it was written, so that an earlier conversion leaves no trace.
func epsAs(eps *program.Expr, dtype program.DType) *program.Expr {
	eps = eps.Uncast()
	if f, ok := constant(eps); ok {
		return floatConst(f, dtype)
	}
	return cast(eps, dtype)
}

// momentsDim returns the mesh dimension that a group spreads along, or "" if each is on one rank.
func (c *checker) momentsDim(x *tensor, spanned []axis) (across string, ok bool) {
	for _, a := range spanned {
		dim, split := x.Layout.SplitOf(a.name)
		if split && across != "" {
			c.Errorf(a.pos, "group_norm communicates along one mesh dimension, but %s is %s", x.name, describe(x.Layout)).
				Fix("join one of them first, in a step %s", wholeStep(x, across))
			return "", false
		}
		if split {
			across = dim
		}
	}
	return across, true
}

func (c *checker) eps(node *recipe.Node) *program.Expr {
	eps := c.number(node)
	if f, ok := constant(eps); ok && (f < 0 || f > math.MaxFloat32) {
		c.Errorf(node.Pos, "eps cannot be %s", node).Fix("use a small number of 0 or more, such as 1e-5")
		return nil
	}
	return eps
}
