package check

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

func init() {
	declare(Step{
		Name: "slice", Takes: recipe.AnOperand, check: (*checker).slice,
		Summary: "A contiguous part of this tensor along a whole axis.",
		Options: recipe.Keys{
			alongKey,
			{Name: "start", Holds: recipe.AnInteger, Default: "0", Help: "Where the slice starts: an integer or an expression of sizes."},
			intoKey("part"),
		},
		Probe:   Probe{Input: "split: m", Steps: "y: {slice: x, along: n, start: 1, into: k}", Output: "[m, k], split: m"},
		Refused: []Probe{{What: "`slice` along a split axis", Input: "split: m", Steps: "y: {slice: x, along: m, start: 1, into: k}", Output: "[k, n]"}},
	})
	const twice = "y: {concat: [x, x], along: [n, n], into: both}"
	declare(Step{
		Name: "concat", Takes: recipe.ListOf(recipe.AnOperand).With(recipe.Form{"minItems": 2}), check: (*checker).concat,
		Summary: "[a, b, ...]: these tensors end to end, along whole axes.",
		Options: recipe.Keys{
			{Name: "along", Holds: recipe.AnyOf(recipe.AName, recipe.ListOf(recipe.AName)), Required: "along: [m, n]",
				Help: "The axis of each operand, or one that they all have."},
			intoKey("both"),
		},
		Probe:   Probe{Input: "split: m", Steps: twice, Output: "[m, both], split: m"},
		Refused: []Probe{{What: "`concat` along a split axis", Input: "split: n", Steps: twice, Output: "[m, both]"}},
	})
}

func (c *checker) slice(s *stepFields) *program.Value {
	x := c.operand(s.subject)
	a, ok := c.axisOf(s, "along", x)
	into, intoOK := c.axis(s.Get("into"), nil)
	start := c.offset(s, "start")
	if !ok || !intoOK || !c.wholeAxis(s.op, x, a) || !c.fresh(x, x.Axes, into) {
		return nil
	}
	value := moved(program.OpSlice, x, a)
	value.Offset, value.Into = start, []string{into.name}
	value.Type.Axes = replaced(x.Axes, []string{a.name}, value.Into)
	return value
}

func (c *checker) concat(s *stepFields) *program.Value {
	parts, from, ok := c.concatParts(s)
	into, intoOK := c.axis(s.Get("into"), nil)
	if !ok || !intoOK {
		return nil
	}
	first := parts[0]
	rest := without(first.Axes, from[0].name)
	for i, t := range parts {
		if !c.wholeAxis(s.op, t, from[i]) || !c.additive(t, s.op) || !c.sameTerms(first, t) || !c.fresh(t, t.Axes, into) {
			return nil
		}
		if own := without(t.Axes, from[i].name); len(own) != len(rest) || len(without(own, rest...)) > 0 {
			c.Errorf(t.pos, "besides the joined axis, %s has %s, but %s has %s", t.name, shapeText(own), first.name, shapeText(rest)).
				Fix("give every operand the same other axes; the expression x + 0 * index(axis) repeats x along an axis")
			return nil
		}
	}
	value := &program.Value{Op: program.OpConcat, Args: ids(parts...), From: axisNames(from), Into: []string{into.name}}
	if value.Type, ok = c.meet(parts, replaced(first.Axes, value.From[:1], value.Into)); !ok {
		return nil
	}
	value.Type.DType = commonDType(parts)
	return value
}

// concatParts reads the operands of a concat, and the axis of each.
func (c *checker) concatParts(s *stepFields) (parts []*tensor, from []axis, sound bool) {
	items, node := s.subject.Items, s.Get("along")
	if len(items) < 2 {
		c.Errorf(s.subject.Pos, "concat takes a list of two operands or more").Fix("write {concat: [a, b], along: [m, n], into: both}")
		return nil, nil, false
	}
	if node == nil {
		return nil, nil, false
	}
	if node.Kind == recipe.List && len(node.Items) != 1 && len(node.Items) != len(items) {
		c.Errorf(node.Pos, "concat has %d operands, but along lists %d axes", len(items), len(node.Items)).
			Fix("list the axis of each operand, or name one that they all have")
		return nil, nil, false
	}
	sound = true
	for i, item := range items {
		t := c.operand(item)
		parts, sound = append(parts, t), sound && t != nil
		if names := node.AsList(); i < len(names) {
			a, ok := c.axis(names[i], t)
			from, sound = append(from, a), sound && ok
		} else {
			from = append(from, from[0])
		}
	}
	return parts, from, sound
}

// commonDType is the operands' one dtype, or else the one that an expression on them would have.
func commonDType(operands []*tensor) program.DType {
	switch {
	case !slices.ContainsFunc(operands, func(t *tensor) bool { return t.DType != operands[0].DType }):
		return operands[0].DType
	case slices.ContainsFunc(operands, func(t *tensor) bool { return t.DType.IsFloat() }):
		return arithmetic(operands...)
	}
	return program.I64
}
