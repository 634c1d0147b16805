package check

import (
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

const changeFix = "write a fill such as {constant: v}, or {scale: factor}"

var changeKeys = slices.Concat(fillKeys, recipe.Keys{
	{Name: "scale", Holds: recipe.ALiteral, Help: "Multiplies the input's ordinary values."},
	{Name: "share", Holds: recipe.ALiteral, Help: "Changes only this share of the elements, picked at random: above 0, and at most 1."},
	{Name: "lone", Holds: recipe.TrueOrFalse,
		Help: "Changes only one element in a few of the lines that the steps fold, at the edges of the ranks' blocks."},
	{Name: "where", Holds: recipe.AName, Help: "Changes only the elements where this input or expression step is not 0."},
	{Name: "unless", Holds: recipe.AName, Help: "Changes only the elements where this input or expression step is 0."},
})

func (c *checker) inputCase(entry recipe.Entry) {
	declared, node := program.Case{Name: entry.Key.Text}, entry.Value
	switch {
	case !recipe.Identifier.Allows(declared.Name):
		c.Errorf(entry.Key.Pos, "%s cannot name a case", entry.Key.Describe()).Fix("%s", recipe.Identifier.Fix())
		return
	case declared.Name == program.AllCases || declared.Name == program.NoCases:
		c.Errorf(entry.Key.Pos, "%q cannot name a case, since --case %[1]s has a meaning of its own", declared.Name).Fix("choose another name")
		return
	case slices.Contains([]string{"false", "no", "off"}, strings.ToLower(node.Text)):
		if declared.Off = true; !slices.Contains(program.DerivedCases, declared.Name) {
			c.Errorf(entry.Key.Pos, "there is no derived case %q to turn off", declared.Name).Suggest(declared.Name, program.DerivedCases)
		}
	case len(node.Entries) == 0:
		c.Errorf(node.Pos, "case %s changes no input or param", declared.Name).
			Fix("write %s: {x: {scale: 100}}, or false to turn a derived case off", declared.Name)
	}
	for _, setting := range node.Entries {
		switch s := c.lookup(setting.Key.Text, setting.Key.Pos, "input or param", inputSymbol, paramSymbol); {
		case s == nil:
		case s.kind == paramSymbol:
			c.setParam(&declared.Params, s, setting.Value)
		case s.tensor != nil:
			declared.Changes = append(declared.Changes, c.change(s.tensor, setting.Value))
		}
	}
	c.masksAreSettled(declared)
	c.program.Cases = append(c.program.Cases, declared)
}

func (c *checker) change(input *tensor, node *recipe.Node) program.Change {
	change := program.Change{Input: input.id, Pos: node.Pos, Text: node.String()}
	if node.Kind != recipe.Map {
		c.Errorf(node.Pos, "a case changes input %s by a map, not %s", input.name, node.Describe()).Fix(changeFix)
		return change
	}
	fixes := map[string]string{"fill": "a case holds the fill's own keys, as in x: {constant: 0}"}
	fields := changeKeys.Read(node, "a case's input", fixes, c.Reporter)
	kinds, scale, constant := distributionsIn(fields), fields.Get("scale"), fields.Get("constant")
	switch {
	case scale != nil && len(kinds) == 0 && fields.Get("skew") == nil:
		number, err := recipe.ParseNumber(scale.Text)
		if change.Scale = number.Float; err != nil {
			c.Errorf(scale.Pos, "scale cannot be %s", scale.Describe()).Fix("write a finite number such as 100 or 1e-3")
		}
	case scale != nil || len(kinds) != 1:
		if !fields.Stray && node.Get("fill") == nil {
			c.Errorf(node.Pos, "input %s needs exactly one distribution, or a scale", input.name).Fix(changeFix)
		}
	case constant != nil && specialFill(constant.Text) != nil && c.symbols[constant.Text] == nil && fields.Get("skew") == nil:
		change.Fill = specialFill(constant.Text)
		if !input.DType.IsFloat() || input.DType == program.F8E4M3 && change.Fill.Kind != program.FillNaN {
			c.Errorf(constant.Pos, "input %s is %s, which has no %s", input.name, input.DType, constant).Fix("write a number that it can hold")
		}
	default:
		change.Fill = c.distribution(node, fields, input.DType)
	}
	if share := fields.Get("share"); share != nil {
		number, err := recipe.ParseNumber(share.Text)
		if change.Share = number.Float; err != nil || change.Share <= 0 || change.Share > 1 {
			c.Errorf(share.Pos, "share cannot be %s", share.Describe()).Fix("write a number above 0 and at most 1, such as 0.25")
		}
	}
	change.Lone = c.boolean(fields, "lone")
	change.Where, change.Unless = c.mask(fields.Get("where"), input), c.mask(fields.Get("unless"), input)
	return change
}

// specialFill returns the constant fill of nan, inf or -inf, and otherwise nil.
func specialFill(text string) *program.Fill {
	value := &program.Expr{Fn: program.FnInf, DType: program.F64}
	switch text {
	case "nan":
		return &program.Fill{Kind: program.FillNaN}
	case "-" + infinity:
		value = program.Apply(program.FnNeg, program.F64, value)
	case infinity:
	default:
		return nil
	}
	return &program.Fill{Kind: program.FillConstant, Args: []*program.Expr{value}}
}

// mask reads a tensor that picks elements of an input. It is computed while the input is generated, element by element.
func (c *checker) mask(node *recipe.Node, input *tensor) *program.ValueID {
	mask := c.operand(node)
	if mask == nil {
		return nil
	}
	if extra := without(mask.Axes, input.Axes...); len(extra) > 0 {
		c.Errorf(node.Pos, "%s has the axes %s, which input %s lacks", mask.name, shapeText(extra), input.name).
			Fix("use a step with no axes but %s", shapeText(input.Axes))
		return nil
	}
	for id, read := range slices.Backward(c.program.Sources(mask.id)) {
		if v := c.program.Values[id]; read && (v.Op != program.OpExpr && v.Op != program.OpInput || isPartial(v.Type.Layout)) {
			c.Errorf(node.Pos, "%s cannot pick the elements of a case, since %s is neither an expression nor an input that is not partial",
				mask.name, v.Name).Fix("add a step that computes the mask by expressions alone; no output has to need it")
			return nil
		}
	}
	return &mask.id
}

// masksAreSettled refuses a mask that waits for another, or for itself.
func (c *checker) masksAreSettled(declared program.Case) {
	for _, change := range declared.Changes {
		for _, mask := range change.Masks() {
			sources := c.program.Sources(mask)
			if at := slices.IndexFunc(declared.Changes, func(other program.Change) bool {
				return len(other.Masks()) > 0 && sources[other.Input]
			}); at >= 0 {
				c.Errorf(change.Pos, "mask %s reads %s, which this case changes by a mask", c.program.Values[mask].Name,
					c.program.Values[declared.Changes[at].Input].Name).Fix("compute the mask from other inputs, or use share")
			}
		}
	}
}
