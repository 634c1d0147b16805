package check

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

// wholeAxis reports whether a is an axis of x that no rank holds only a block of, which op requires.
func (c *checker) wholeAxis(op string, x *tensor, a axis) bool {
	if dim, split := x.Layout.SplitOf(a.name); split {
		c.notWhole(op, x, a).
			Fix("%s, or move the split with {all_to_all: %s, split: axis%s}", wholeFix(x, dim), x.name, acrossText(dim))
		return false
	}
	return c.payload(x, a)
}

func (c *checker) notWhole(op string, x *tensor, a axis) *diag.Error {
	return c.Errorf(a.pos, "%s needs the whole of %s on each rank, but %s is %s", op, a.name, x.name, describe(x.Layout))
}

// fresh reports whether a step on x can add axes to the ones that are taken.
func (c *checker) fresh(x *tensor, taken []string, added ...axis) bool {
	for _, a := range added {
		if slices.Contains(taken, a.name) || x.Layout.Rows != nil && a.name == x.Layout.Rows.Among {
			c.Errorf(a.pos, "the axis %s is already in use: %s has shape %s", a.name, x.name, shapeText(x.Axes)).
				Fix("declare another size for the new axis; for one of this extent, write %s2: %[1]s", a.name)
			return false
		}
		taken = union(taken, []string{a.name})
	}
	return true
}

// replaced returns axes with into where the first of from stood, and without the rest of from.
func replaced(axes, from, into []string) []string {
	first := slices.IndexFunc(axes, func(name string) bool { return slices.Contains(from, name) })
	return append(append(without(axes[:first]), into...), without(axes[first:], from...)...)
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

func (c *checker) rename(s stepFields) *program.Value {
	x, node := c.operand(s.subject), s.Need("axes", "axes: {old: new}")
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

func (c *checker) reshape(s stepFields) *program.Value {
	x := c.operand(s.subject)
	from, fromOK := c.someAxes(s, "from", "from: [heads, width]", x)
	into, intoOK := c.someAxes(s, "into", "into: [hidden]", nil)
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

func (c *checker) someAxes(s stepFields, key, example string, of *tensor) ([]axis, bool) {
	node := s.Need(key, example)
	axes, ok := c.axes(node, of)
	if ok && len(axes) == 0 {
		c.Errorf(node.Pos, "%s needs at least one axis under %s", s.op, key).
			Fix("to add or drop an axis of extent 1, list a neighbouring axis on both sides")
		return nil, false
	}
	return axes, ok
}

func (c *checker) slice(s stepFields) *program.Value {
	x := c.operand(s.subject)
	a, ok := c.along(s, x)
	into, intoOK := c.axis(s.Need("into", "into: part"), nil)
	start := c.offset(s.Get("start"), "start", intConst(0))
	if !ok || !intoOK || !c.wholeAxis(s.op, x, a) || !c.fresh(x, x.Axes, into) {
		return nil
	}
	value := moved(program.OpSlice, x, a)
	value.Offset, value.Into = start, []string{into.name}
	value.Type.Axes = replaced(x.Axes, []string{a.name}, value.Into)
	return value
}

func (c *checker) concat(s stepFields) *program.Value {
	parts, from, ok := c.concatParts(s)
	into, intoOK := c.axis(s.Need("into", "into: both"), nil)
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
func (c *checker) concatParts(s stepFields) (parts []*tensor, from []axis, sound bool) {
	items, node := s.subject.Items, s.Need("along", "along: [m, n]")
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
