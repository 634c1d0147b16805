package check

import (
	"math/big"

	"github.com/cclgen/cclgen/internal/recipe"
	"github.com/cclgen/cclgen/runtime/program"
)

const fillFix = "write {uniform: [lo, hi]}, {normal: [mean, std]}, {constant: v} or {ids: axis}"

var (
	fillKinds = []program.FillKind{program.FillUniform, program.FillNormal, program.FillConstant, program.FillIDs}
	fillKeys  = recipe.Keys{Known: []string{"uniform", "normal", "constant", "ids", "skew"}}
)

// fill reads how an input is generated. dtype is "" if the input's is bad.
func (c *checker) fill(node *recipe.Node, dtype program.DType) *program.Fill {
	if node == nil {
		return nil
	}
	fields := fillKeys.Read(node, "fill", c.Reporter)
	var kinds []program.FillKind
	for _, kind := range fillKinds {
		if fields.Get(string(kind)) != nil {
			kinds = append(kinds, kind)
		}
	}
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
		fill.Axis, fill.Skew = a.name, "uniform"
		if skew != nil {
			fill.Skew = c.choice(skew, "skew", "uniform", "zipf", "one")
		}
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

// defaultFills gives every input a fill, and keeps the ids of one token distinct.
func (c *checker) defaultFills() {
	values := c.program.Values
	for _, value := range values {
		if value.Op != program.OpDispatch {
			continue
		}
		source, rows := c.origin(value.Args[1]), value.Type.Layout.Rows
		if source.Op != program.OpInput {
			continue
		}
		switch {
		case source.Fill != nil:
		case source.Type.DType.IsFloat():
			// Random floats could round to an id past the last expert.
			source.Fill = &program.Fill{Kind: program.FillConstant, Args: []*program.Expr{intConst(0)}}
		default:
			source.Fill = &program.Fill{Kind: program.FillIDs, Axis: rows.Among, Skew: "uniform"}
		}
		if source.Fill.Kind == program.FillIDs && source.Fill.Distinct == "" {
			source.Fill.Distinct = rows.Slot
		}
	}
	for i := range c.program.Inputs() {
		if values[i].Fill == nil {
			values[i].Fill = smallValues(values[i].Type)
		}
	}
}

// origin follows steps that only convert or move a value back to where it comes from.
func (c *checker) origin(id program.ValueID) *program.Value {
	value := &c.program.Values[id]
	for value.Op == program.OpAllGather || value.Op == program.OpExpr && value.Expr.Fn == program.FnValue {
		value = &c.program.Values[value.Args[0]]
	}
	return value
}

func smallValues(t program.Type) *program.Fill {
	lo, hi := intConst(-8), intConst(8)
	switch {
	case t.DType.IsFloat() && partialOf(t.Layout) == program.Prod:
		// A product of many terms around 1 neither vanishes nor overflows.
		lo, hi = floatConst(0.5, program.F64), floatConst(1.5, program.F64)
	case t.DType.IsFloat():
		lo, hi = floatConst(-1, program.F64), floatConst(1, program.F64)
	case t.DType.IsUnsigned():
		lo, hi = intConst(0), intConst(16)
	}
	return &program.Fill{Kind: program.FillUniform, Args: []*program.Expr{lo, hi}}
}
