package check

import (
	"math/big"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

const fillFix = "write {uniform: [lo, hi]}, {normal: [mean, std]}, {constant: v} or {ids: axis}"

var (
	fillKinds = []program.FillKind{program.FillUniform, program.FillNormal, program.FillConstant, program.FillIDs}
	fillKeys  = recipe.Keys{
		{Name: "uniform", Holds: recipe.Tuple(2, recipe.ANumber), Help: "[lo, hi]: values from lo up to, but not including, hi."},
		{Name: "normal", Holds: recipe.Tuple(2, recipe.ANumber), Help: "[mean, std]: normally distributed values."},
		{Name: "constant", Holds: recipe.AnyOf(recipe.ANumber, recipe.Tuple(1, recipe.ANumber)), Help: "The value of every element."},
		{Name: "ids", Holds: recipe.AName, Help: "Coordinates along this axis, for an integer input."},
		{Name: "skew", Holds: recipe.OneOf("uniform", "zipf", "one"), Default: "uniform", Help: "How the ids are spread."},
	}
)

// fill reads how an input is generated. dtype is "" if the input's is bad.
func (c *checker) fill(node *recipe.Node, dtype program.DType) *program.Fill {
	if node == nil {
		return nil
	}
	return c.distribution(node, fillKeys.Read(node, "fill", nil, c.Reporter), dtype)
}

func distributionsIn(fields *recipe.Fields) (kinds []program.FillKind) {
	for _, kind := range fillKinds {
		if fields.Get(string(kind)) != nil {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (c *checker) distribution(node *recipe.Node, fields *recipe.Fields, dtype program.DType) *program.Fill {
	kinds := distributionsIn(fields)
	if len(kinds) != 1 {
		if !fields.Stray {
			c.Errorf(node.Pos, "fill needs exactly one distribution").Fix("%s", fillFix)
		}
		return nil
	}
	fill := &program.Fill{Kind: kinds[0]}
	value, skew := fields.Get(string(fill.Kind)), fields.Get("skew")
	if fill.Kind == program.FillIDs {
		if dtype.IsFloat() {
			c.Errorf(value.Pos, "ids are integers, but the input is %s", dtype).Fix("give it dtype i32, or choose another fill")
		}
		a, _ := c.axis(value, nil)
		fill.Axis, fill.Skew = a.name, c.choice(fields, "skew")
		return fill
	}
	if skew != nil {
		c.Errorf(skew.Pos, "skew goes only with ids").Fix("remove it, or write {ids: axis, skew: %s}", skew)
	}
	items := value.AsList()
	if fill.Kind == program.FillConstant && len(items) != 1 || fill.Kind != program.FillConstant && len(items) != 2 {
		c.Errorf(value.Pos, "%s has the wrong number of values", fill.Kind).Fix("%s", fillFix)
		return nil
	}
	for _, item := range items {
		fill.Args = append(fill.Args, c.number(item))
	}
	if dtype != "" {
		c.fillRange(fill, items, dtype)
	}
	return fill
}

// fillRange checks the arguments of a fill that are constants.
func (c *checker) fillRange(fill *program.Fill, items []*recipe.Node, dtype program.DType) {
	last := len(items) - 1
	first, firstKnown := constant(fill.Args[0])
	second, secondKnown := constant(fill.Args[last])
	switch {
	case fill.Kind == program.FillNormal:
		if secondKnown && second < 0 {
			c.Errorf(items[1].Pos, "the standard deviation is negative").Fix("write normal: [mean, std] with std of 0 or more")
		}
		return
	case fill.Kind == program.FillUniform && firstKnown && secondKnown && first >= second:
		c.Errorf(items[0].Pos, "the range [%s, %s) is empty", items[0], items[1]).
			Fix("put the lower bound first; for one value write {constant: v}")
		return
	}
	for i, arg := range fill.Args {
		if arg == nil || arg.Fn != program.FnConst || arg.DType != program.I64 || dtype.IsFloat() {
			continue
		}
		n := big.NewInt(arg.Int)
		if i == 1 {
			n.Sub(n, big.NewInt(1)) // the upper bound is never drawn
		}
		c.fits(n, items[i].Text, dtype, items[i].Pos)
	}
}
