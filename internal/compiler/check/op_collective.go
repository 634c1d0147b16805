package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

const reductionFix = "remove it: the operand's partial kind decides the reduction, " +
	"as with partial: max on an input, or a step {max: x, over: axis} over a split axis"

// form is what a tensor is along one mesh dimension, in the words that errors use.
type form string

const (
	wholeForm   form = "a whole"
	splitForm   form = "a split"
	partialForm form = "a partial"
	rootForm    form = "a root"
)

// formOf takes a layout along one mesh dimension.
func formOf(l program.Layout) form {
	switch {
	case isSplit(l):
		return splitForm
	case isPartial(l):
		return partialForm
	case isRooted(l):
		return rootForm
	}
	return wholeForm
}

type move struct{ from, to form }

// collectives holds what each plain collective does along its mesh dimension.
var collectives = map[program.Op]move{
	program.OpAllReduce:     {partialForm, wholeForm},
	program.OpReduceScatter: {partialForm, splitForm},
	program.OpReduceToRoot:  {partialForm, rootForm},
	program.OpAllGather:     {splitForm, wholeForm},
	program.OpAllToAll:      {splitForm, splitForm},
	program.OpGather:        {splitForm, rootForm},
	program.OpBroadcast:     {rootForm, wholeForm},
	program.OpScatter:       {rootForm, splitForm},
}

// collectiveBetween writes the step that changes one layout along dim into another, or "" if none does.
func collectiveBetween(from, to program.Layout, operand, dim string) string {
	for op, m := range collectives {
		if m != (move{formOf(from), formOf(to)}) {
			continue
		}
		target := ""
		switch m.to {
		case splitForm:
			target = ", split: " + to.Splits[0].Axis
		case rootForm:
			target = ", root: " + rootText(to.Roots[0])
		}
		return fmt.Sprintf("{%s: %s%s%s}", op, operand, target, acrossText(dim))
	}
	return ""
}

// target is where a collective's keys say that the result goes.
type target struct {
	dim   *recipe.Node // nil if no key names a mesh dimension
	split axis
	root  program.Root
}

func (c *checker) collective(s stepFields) *program.Value {
	value := &program.Value{
		Op:       program.Op(s.op),
		InPlace:  c.boolean(s.Get("in_place"), "in_place"),
		Chunks:   c.count(s.Get("chunks"), "chunks"),
		MaxBytes: c.byteCount(s.Get("max_bytes"), "max_bytes"),
	}
	m, x := collectives[value.Op], c.operand(s.subject)
	if m.from == partialForm {
		value.Native = c.accumulatesNatively(s.Get("accumulate"), x)
	}
	suits := x != nil && c.suits(s.op, m.from, x)
	to, ok := c.target(s, m.to, x)
	if !suits || !ok {
		return nil
	}
	if value.Across = c.across(s, m.from, x, to.dim); value.Across == "" {
		return nil
	}
	before, after := along(x.Layout, value.Across), program.Layout{}
	value.Reduce = partialOf(before)
	if isSplit(before) {
		value.Axis = before.Splits[0].Axis
	}
	switch m.to {
	case rootForm:
		after = rootedOn(to.root, value.Across)
	case splitForm:
		if !c.splittable(x, to.split, value.Across) {
			return nil
		}
		if isSplit(before) {
			value.From = []string{value.Axis}
		}
		value.Axis, after = to.split.name, splitOn(to.split.name, value.Across)
	}
	value.Args = ids(x)
	value.Type = program.Type{DType: x.DType, Axes: x.Axes, Layout: c.join(apart(x.Layout, value.Across), after)}
	return value
}

func (c *checker) accumulatesNatively(node *recipe.Node, x *tensor) bool {
	native := c.choice(node, "accumulate", "native", "f32") == "native"
	if native && x != nil && x.DType.IsFP8() {
		c.Errorf(node.Pos, "%s is %s, which travels as bytes that the vendor's library cannot reduce", x.name, x.DType).
			Fix("remove accumulate: the reduction then goes through f32")
	}
	return native
}

// target reads a collective's split or root, and the mesh dimension that it or across names.
func (c *checker) target(s stepFields, to form, x *tensor) (t target, ok bool) {
	var node, dim *recipe.Node
	switch to {
	case splitForm:
		if node, dim, ok = c.oneEntry(s.Need("split", "split: n"), "split: {axis: dimension}"); ok {
			t.split, ok = c.axis(node, x)
		}
	case rootForm:
		if dim, node, ok = c.oneEntry(s.Need("root", "root: 0"), "root: {dimension: 0}"); ok {
			if node == nil {
				node, dim = dim, nil
			}
			t.root, ok = c.root(node)
		}
	default:
		ok = true
	}
	t.dim = s.Get("across")
	switch {
	case dim == nil:
	case t.dim != nil && t.dim.Text != dim.Text:
		c.Errorf(dim.Pos, "%s runs across %s, so its result cannot be placed along %s", s.op, t.dim, dim).Fix("name the mesh dimension once")
		ok = false
	default:
		t.dim = dim
	}
	return t, ok
}

// oneEntry returns the key and value of a map of one entry, or else the node and nil.
func (c *checker) oneEntry(node *recipe.Node, example string) (first, second *recipe.Node, ok bool) {
	switch {
	case node == nil:
		return nil, nil, false
	case node.Kind != recipe.Map:
		return node, nil, true
	case len(node.Entries) != 1:
		c.Errorf(node.Pos, "a collective works along one mesh dimension, and leaves the others as they are").Fix("write one entry, as in %s", example)
		return nil, nil, false
	}
	return node.Entries[0].Key, node.Entries[0].Value, true
}

// candidates lists the mesh dimensions along which x has a form.
func candidates(x *tensor, f form) []string {
	return slices.DeleteFunc(dimsOf(x.Layout), func(dim string) bool { return formOf(along(x.Layout, dim)) != f })
}

// across returns the mesh dimension that a collective runs along, or "".
func (c *checker) across(s stepFields, from form, x *tensor, named *recipe.Node) string {
	choices := candidates(x, from)
	options := "across: " + strings.Join(choices, " or across: ")
	if named == nil {
		if len(choices) == 1 {
			return choices[0]
		}
		c.Errorf(x.pos, "%s is %s, so %s has a choice of mesh dimension", x.name, describe(x.Layout), s.op).
			Fix("add %s; a collective across both takes two steps", options)
		return ""
	}
	dim := c.dim(named)
	if dim != "" && !slices.Contains(choices, dim) {
		c.Errorf(named.Pos, "%s needs %s operand along %s, but %s is %s", s.op, from, dim, x.name, describe(x.Layout)).Fix("write %s", options)
		return ""
	}
	return dim
}

// splittable reports whether a collective across dim can split an axis of x.
func (c *checker) splittable(x *tensor, a axis, dim string) bool {
	other, split := x.Layout.SplitOf(a.name)
	switch {
	case !split:
		return c.has(x, a)
	case other == dim:
		c.Errorf(a.pos, "%s is already split on %s", x.name, a.name).Fix("name the axis that the result is to be split on")
	default:
		c.Errorf(a.pos, "%s is already split on %s along %s, and an axis is split along one mesh dimension", x.name, a.name, other).
			Fix("split another axis, or join this one first, in a step %s", wholeStep(x, other))
	}
	return false
}

// suits reports whether a collective can take x. If not, it names the one that can.
func (c *checker) suits(op string, wanted form, x *tensor) bool {
	if len(candidates(x, wanted)) > 0 {
		return true
	}
	fix := "it needs no collective: use it as it is"
	switch l := x.Layout; {
	case l.Rows != nil:
		fix = fmt.Sprintf("rows leave only through {combine: %s}", x.name)
	case isPartial(l):
		fix = wholeStep(x, l.Partials[0].Dim) + " makes a partial whole"
	case isSplit(l) && wanted == rootForm:
		fix = fmt.Sprintf("%s joins its blocks; {all_to_all: %s, split: axis} moves its split", wholeStep(x, l.Splits[0].Dim), x.name)
	case isSplit(l):
		fix = fmt.Sprintf("%s joins its blocks; {sum: %s, over: %s} makes a partial of them", wholeStep(x, l.Splits[0].Dim), x.name, l.Splits[0].Axis)
	case isRooted(l):
		fix = fmt.Sprintf("%s sends it to every rank; {scatter: %s, split: axis} deals it out", wholeStep(x, l.Roots[0].Dim), x.name)
	case c.program.Values[x.id].Op != program.OpInput:
	case wanted == splitForm:
		fix = fmt.Sprintf("if each rank holds a block, declare %s with split: axis", x.name)
	case wanted == rootForm:
		fix = fmt.Sprintf("if one rank holds it, declare %s with root: 0", x.name)
	default:
		fix = fmt.Sprintf("if each rank holds its own term, declare %s with partial: sum", x.name)
	}
	if collectives[program.Op(op)].to == rootForm && x.Layout.Rows == nil && dimsOf(x.Layout) == nil {
		fix += fmt.Sprintf("; {expr: %s, root: 0} keeps it on the root alone", x.name)
	}
	c.Errorf(x.pos, "%s needs %s operand, but %s is %s", op, wanted, x.name, describe(x.Layout)).Fix("%s", fix)
	return false
}
