package check

import (
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/diag"
	"github.com/cclgen/cclgen/internal/recipe"
	"github.com/cclgen/cclgen/runtime/program"
)

var (
	inputKeys  = recipe.Keys{Known: []string{"dtype", "shape", "split", "partial", "fill"}, Later: []string{"root"}}
	outputKeys = recipe.Keys{Known: []string{"dtype", "shape", "split", "partial"}, Later: []string{"root"}}
)

// declaration reads the keys that inputs and outputs share. The fields are nil if it is not a map.
func (c *checker) declaration(name, role string, node *recipe.Node, keys recipe.Keys) (program.Type, *recipe.Fields, bool) {
	if node.Kind != recipe.Map {
		c.Errorf(node.Pos, "%s %s must be a map, not %s", role, name, node.Describe()).
			Fix("write %s: {dtype: f32, shape: [n]}", name)
		return program.Type{}, nil, false
	}
	fields := keys.Read(node, role+" "+name, c.Reporter)
	t := program.Type{DType: c.dtype(fields.Need("dtype", "dtype: f32"))}
	axes, ok := c.axes(fields.Need("shape", "shape: [n], or shape: [] for a scalar"), nil)
	t.Axes = axisNames(axes)
	split, partial := fields.Get("split"), fields.Get("partial")
	switch {
	case split != nil && partial != nil:
		c.Errorf(partial.Pos, "%s cannot be both split and partial", name).
			Fix("keep split if each rank holds a block, or partial if each holds a full-shape term")
		ok = false
	case split != nil:
		declared := &tensor{Type: t, name: name}
		a, known := c.splitAxis(split, declared)
		ok = ok && known && c.has(declared, a)
		t.Layout.Splits = []program.Split{{Axis: a.name, Dim: program.Ranks}}
	case partial != nil:
		kind := c.partialKind(partial)
		ok = ok && kind != ""
		t.Layout.Partials = []program.Partial{{Dim: program.Ranks, Reduce: kind}}
	}
	return t, fields, ok && t.DType != "" && !fields.Stray
}

func (c *checker) splitAxis(node *recipe.Node, of *tensor) (axis, bool) {
	if node != nil && node.Kind == recipe.Map {
		c.Errorf(node.Pos, "a split over mesh dimensions is not supported yet").Fix("name one axis, as in split: n")
		return axis{}, false
	}
	return c.axis(node, of)
}

func (c *checker) partialKind(node *recipe.Node) program.Reduction {
	switch {
	case node.Kind == recipe.Map:
		c.Errorf(node.Pos, "a partial over mesh dimensions is not supported yet").Fix("name the reduction, as in partial: sum")
	case node.Text == "any" || node.Text == "all":
		c.Errorf(node.Pos, "partial: %s is not supported yet", node.Text).Fix("on 0 and 1, max is any and min is all")
	case node.Text == "mean":
		c.Errorf(node.Pos, `partial cannot be "mean"`).Fix("the mean across ranks is partial: avg")
	default:
		return program.Reduction(c.choice(node, "partial", "sum", "avg", "prod", "max", "min"))
	}
	return ""
}

func (c *checker) input(s *symbol) {
	t, fields, ok := c.declaration(s.name, "input", s.node, inputKeys)
	if fields == nil {
		return
	}
	fill := c.fill(fields.Get("fill"), t.DType)
	if ok {
		c.define(s, program.Value{Op: program.OpInput, Type: t, Natural: t.DType, Fill: fill})
	}
}

func (c *checker) output(entry recipe.Entry) {
	name, pos := entry.Key.Text, entry.Key.Pos
	declared, fields, ok := c.declaration(name, "output", entry.Value, outputKeys)
	s := c.symbols[name]
	switch {
	case s == nil:
		e := c.Errorf(pos, "output %s has no step of that name", name)
		e.Fix("add a step named %s", name)
		if near := diag.Near(name, c.names(stepSymbol)); near != "" {
			e.Fix("did you mean %q? An output has the name of its step", near)
		}
		return
	case s.invalid:
		return
	case s.kind != stepSymbol:
		c.Errorf(pos, "output %s has the name of %s", name, s.kind).
			Fix("rename it and add a step of that name, as in %s_out: %s", name, name)
		return
	}
	step := s.tensor
	if !ok || step == nil || !c.matches(step, declared, pos, fields) {
		return
	}
	c.program.Outputs = append(c.program.Outputs, program.Output{Name: name, Pos: pos, Value: step.id, Type: declared})
}

// matches reports whether a step can be stored as the output declared at pos.
func (c *checker) matches(step *tensor, declared program.Type, pos program.Pos, fields *recipe.Fields) bool {
	if step.Layout.Rows != nil {
		c.Errorf(pos, "output %s is dispatched rows, which cannot leave the kernel", step.name).
			Fix("bring them home with {combine: ...}")
		return false
	}
	extra, missing := without(step.Axes, declared.Axes...), without(declared.Axes, step.Axes...)
	if len(extra)+len(missing) > 0 {
		e := c.Errorf(fields.Get("shape").Pos, "output %s is declared with shape %s, but its step has %s",
			step.name, shapeText(declared.Axes), shapeText(step.Axes))
		e.Fix("declare the step's axes, in any order")
		if len(missing) == 0 {
			e.Fix("declare the step's axes, in any order, or reduce over %s", shapeText(extra))
		}
		return false
	}
	if !slices.Equal(step.Layout.Splits, declared.Layout.Splits) || !slices.Equal(step.Layout.Partials, declared.Layout.Partials) {
		c.Errorf(pos, "output %s is declared %s, but its step is %s", step.name, describe(declared.Layout), describe(step.Layout)).
			Fix("%s", layoutFix(step.Layout, declared.Layout))
		return false
	}
	return c.roundable(step.name, step.Type, declared.DType, fields.Get("dtype").Pos)
}

// layoutFix says how an output gets from its step's layout to the declared one.
func layoutFix(have, want program.Layout) string {
	redeclare := "declare the output with neither split nor partial"
	switch {
	case isPartial(have):
		redeclare = fmt.Sprintf("declare the output with partial: %s", have.Partials[0].Reduce)
	case isSplit(have):
		redeclare = "declare the output with split: " + have.Splits[0].Axis
	}
	collective := ""
	switch {
	case isPartial(want):
	case isPartial(have) && isSplit(want):
		collective = fmt.Sprintf("{reduce_scatter: ..., split: %s}", want.Splits[0].Axis)
	case isPartial(have):
		collective = "{all_reduce: ...}"
	case isSplit(have) && isSplit(want):
		return fmt.Sprintf("%s; moving a split needs all_to_all, which is not supported yet, "+
			"or an all_gather and then an operand that is split on %s", redeclare, want.Splits[0].Axis)
	case isSplit(have):
		collective = "{all_gather: ...}"
	default:
		return fmt.Sprintf("%s, or give the step an operand that is split on %s", redeclare, want.Splits[0].Axis)
	}
	if collective == "" {
		return redeclare
	}
	return fmt.Sprintf("end with a step %s, or %s", collective, redeclare)
}

// roundable refuses to round each term of a partial float to an integer: the result would depend on
// the rank count.
func (c *checker) roundable(name string, from program.Type, to program.DType, pos program.Pos) bool {
	if isPartial(from.Layout) && from.DType.IsFloat() && !to.IsFloat() {
		c.Errorf(pos, "%s is %s of floats, whose terms cannot be rounded to %s", name, describe(from.Layout), to).
			Fix("convert it after the all_reduce or reduce_scatter")
		return false
	}
	return true
}
