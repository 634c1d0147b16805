package check

import (
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

// op is a kind of step. Its check returns the value with the dtype that the op yields, or none.
type op struct {
	name    string
	options []string // besides `as`, which every op takes
	check   func(c *checker, s stepFields) checked
}

// stepFields is a step's keys, and the value of the one that names its op.
type stepFields struct {
	*recipe.Fields
	op      string
	subject *recipe.Node
}

// ops is a function because the checks reach it again through their operands.
func ops() []op {
	const moves = "across in_place chunks max_bytes"
	all := []op{{"expr", []string{"root"}, (*checker).exprStep}}
	add := func(names, options string, check func(c *checker, s stepFields) *program.Value) {
		for _, name := range strings.Fields(names) {
			all = append(all, op{name, strings.Fields(options), func(c *checker, s stepFields) checked { return c.settle(check(c, s)) }})
		}
	}
	add("sum mean max min prod any all", "over", (*checker).reduce)
	add("matmul", "over", (*checker).matmul)
	add("all_reduce", moves+" accumulate", (*checker).collective)
	add("reduce_scatter", "split "+moves+" accumulate", (*checker).collective)
	add("reduce", "root "+moves+" accumulate", (*checker).collective)
	add("all_gather broadcast", moves, (*checker).collective)
	add("all_to_all scatter", "split "+moves, (*checker).collective)
	add("gather", "root "+moves, (*checker).collective)
	add("group_norm", "groups of over eps across chunks", (*checker).groupNorm)
	add("dispatch", "to among across chunks", (*checker).dispatch)
	add("combine", "weights across", (*checker).combine)
	add("top_k", "over into across", (*checker).topK)
	add("take", "at along outside", (*checker).take)
	add("scan", "along op exclusive", (*checker).scan)
	add("shift", "along by wrap", (*checker).shift)
	add("window", "along into before", (*checker).window)
	add("rename", "axes", (*checker).rename)
	add("reshape", "from into", (*checker).reshape)
	add("slice", "along start into", (*checker).slice)
	add("concat", "along into", (*checker).concat)
	return all
}

func opNames() []string {
	var names []string
	for _, o := range ops() {
		names = append(names, o.name)
	}
	return names
}

func (c *checker) step(s *symbol) {
	var value checked
	var as *recipe.Node
	if s.node.Kind != recipe.Map {
		value = c.expression(s.node)
	} else if o, ok := c.findOp(s); ok {
		keys := recipe.Keys{Known: slices.Concat([]string{o.name}, o.options, []string{"as"})}
		if slices.Contains(o.options, "accumulate") {
			keys.Foreign = map[string]string{"op": reductionFix}
		} else if !slices.Contains(o.options, "max_bytes") {
			keys.Foreign = map[string]string{"max_bytes": boundFix}
		}
		fields := keys.Read(s.node, o.name, c.Reporter)
		value, as = o.check(c, stepFields{fields, o.name, fields.Get(o.name)}), fields.Get("as")
		if fields.Stray {
			value = checked{} // the key may have been meant to change the result
		}
	}
	dtype := c.dtype(as)
	if value.Value == nil {
		return
	}
	if dtype == program.F64 && value.wide != nil {
		twin := value.wide()
		twin.Type.Layout, value.Value = value.Type.Layout, &twin
	}
	value.Natural, value.Text = value.Type.DType, s.node.String()
	if as != nil {
		if dtype == "" || !c.roundable(s.name, value.Type, dtype, as.Pos) {
			return
		}
		value.Type.DType = dtype
	}
	c.define(s, *value.Value)
	if s.tensor != nil && as == nil && value.wide != nil {
		c.offerTwin(s, value.wide)
	}
}

// findOp returns the op that one of a step's keys names.
func (c *checker) findOp(s *symbol) (op, bool) {
	names := opNames()
	found := -1
	for _, entry := range s.node.Entries {
		key := entry.Key
		i := slices.Index(names, key.Text)
		if i >= 0 && found >= 0 {
			c.Errorf(key.Pos, "step %s has two ops, %s and %s", s.name, names[found], key.Text).Fix("give each op a step of its own")
			return op{}, false
		}
		found = max(found, i)
	}
	if found < 0 {
		c.noOp(s, names)
		return op{}, false
	}
	return ops()[found], true
}

// noOp reports a step that names no op, at the key that is most likely meant as one.
func (c *checker) noOp(s *symbol, names []string) {
	options := []string{"as"}
	for _, o := range ops() {
		options = append(options, o.options...)
	}
	var suspect *recipe.Node
	for _, entry := range s.node.Entries {
		if key := entry.Key; !slices.Contains(options, key.Text) && (suspect == nil || diag.Near(key.Text, names) != "") {
			suspect = key
		}
	}
	if suspect == nil {
		c.Errorf(s.node.Pos, "step %s names no op", s.name).Fix("write an expression, or add one of %s", strings.Join(names, ", "))
		return
	}
	e := c.Errorf(suspect.Pos, "unknown op %q", suspect.Text)
	e.Suggest(suspect.Text, names)
	if _, ok := functions[suspect.Text]; ok {
		e.Fix("%s is a function: write %s: %s(%s)", suspect.Text, s.name, suspect.Text, s.node.Get(suspect.Text))
	}
}

func ids(operands ...*tensor) []program.ValueID {
	var ids []program.ValueID
	for _, t := range operands {
		ids = append(ids, t.id)
	}
	return ids
}

// arithmetic is the dtype of float arithmetic on the operands.
func arithmetic(operands ...*tensor) program.DType {
	if slices.ContainsFunc(operands, func(t *tensor) bool { return t.DType == program.F64 }) {
		return program.F64
	}
	return program.F32
}
