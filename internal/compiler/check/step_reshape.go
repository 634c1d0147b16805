package check

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

func init() {
	declare(Step{
		Name: "rename", Takes: recipe.AnOperand, check: (*checker).rename,
		Summary: "This tensor under other axis names of equal sizes.",
		Options: recipe.Keys{{Name: "axes", Holds: recipe.MapOf(recipe.AName).With(recipe.Form{"minProperties": 1}),
			Required: "axes: {old: new}", Help: "{old: new}: the axes to rename."}},
		Probe: Probe{Input: "split: m", Steps: "y: {rename: x, axes: {n: n2}}", Output: "[m, n2], split: m"},
	})
	const flatten = "y: {reshape: x, from: [m, n], into: [flat]}"
	declare(Step{
		Name: "reshape", Takes: recipe.AnOperand, check: (*checker).reshape,
		Summary: "Merges or factors axes of this tensor, row-major.",
		Options: recipe.Keys{
			{Name: "from", Holds: recipe.Axes, Required: "from: [heads, width]",
				Help: "The axes that a reshape replaces, outermost first. Only the first may be split."},
			{Name: "into", Holds: recipe.Axes, Required: "into: [hidden]", Help: "The axes that take their place."},
		},
		Probe: Probe{Input: "split: m", Steps: flatten, Output: "[flat], split: flat"},
		Refused: []Probe{{
			What: "`reshape` of a split axis that is not the first of `from`", Input: "split: n", Steps: flatten, Output: "[flat], split: flat",
		}},
	})
}

// renamed returns t's layout with each split of from[i] moved to into[i].
func renamed(t program.Type, from, into []string) program.Layout {
	layout := t.Layout
	layout.Splits = slices.Clone(layout.Splits)
	for i, split := range layout.Splits {
		if j := slices.Index(from, split.Axis); j >= 0 {
			layout.Splits[i].Axis = into[j]
		}
	}
	return layout
}

func (c *checker) rename(s *stepFields) *program.Value {
	x, node := c.operand(s.subject), s.Get("axes")
	if node == nil {
		return nil
	}
	if len(node.Entries) == 0 {
		c.Errorf(node.Pos, "axes must map each old axis to its new name").Fix("write axes: {old: new}")
		return nil
	}
	var from, into []axis
	sound := x != nil
	for _, entry := range node.Entries {
		old, oldOK := c.axis(entry.Key, x)
		name, nameOK := c.axis(entry.Value, nil)
		from, into, sound = append(from, old), append(into, name), sound && oldOK && nameOK
	}
	if !sound || !c.payload(x, from...) || !c.fresh(x, without(x.Axes, axisNames(from)...), into...) {
		return nil
	}
	value := &program.Value{Op: program.OpRename, Args: ids(x), From: axisNames(from), Into: axisNames(into)}
	value.Type = program.Type{DType: x.DType, Axes: slices.Clone(x.Axes), Layout: renamed(x.Type, value.From, value.Into)}
	for i, old := range value.From {
		value.Type.Axes[slices.Index(x.Axes, old)] = value.Into[i]
	}
	return value
}

func (c *checker) reshape(s *stepFields) *program.Value {
	x := c.operand(s.subject)
	const emptyFix = "to add or drop an axis of extent 1, list a neighbouring axis on both sides"
	from, fromOK := c.someAxes(s, "from", x, emptyFix)
	into, intoOK := c.someAxes(s, "into", nil, emptyFix)
	if x == nil || !fromOK || !intoOK || !c.payload(x, from...) || !c.fresh(x, without(x.Axes, axisNames(from)...), into...) {
		return nil
	}
	for _, a := range from[1:] {
		if dim, split := x.Layout.SplitOf(a.name); split {
			c.Errorf(a.pos, "only the first axis under from may be split, but %s is %s", x.name, describe(x.Layout)).
				Fix("list %s first, or %s", a.name, wholeFix(x, dim))
			return nil
		}
	}
	value := &program.Value{Op: program.OpReshape, Args: ids(x), From: axisNames(from), Into: axisNames(into)}
	value.Type = program.Type{DType: x.DType, Axes: replaced(x.Axes, value.From, value.Into), Layout: renamed(x.Type, value.From, value.Into)}
	return value
}
