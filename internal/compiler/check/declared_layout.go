package check

import (
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

var (
	partialKinds = []string{"sum", "avg", "prod", "max", "min", "any", "all"}

	splitKey = recipe.Key{Name: "split", Holds: recipe.OrMapOf(recipe.AName),
		Help: "The axis of which each rank holds one contiguous block. On a mesh, {axis: dimension}."}
	partialKey = recipe.Key{Name: "partial", Holds: recipe.OrMapOf(recipe.OneOf(partialKinds...)),
		Help: "Each rank holds a term of the full shape, and the tensor is this reduction of the terms. On a mesh, {dimension: reduction}."}
	rootKey = recipe.Key{Name: "root", Holds: recipe.OrMapOf(recipe.ANatural),
		Help: "The one rank that holds the tensor: an integer or a size. On a mesh, {dimension: position}."}
)

// layoutReader gathers the split, partial and root of an input or output.
type layoutReader struct {
	*checker
	of      *tensor
	shapeOK bool
	layout  program.Layout
	roles   map[string]string // by mesh dimension: what the tensor is along it
}

func (c *checker) declaredLayout(of *tensor, shapeOK bool, fields *recipe.Fields) (program.Layout, bool) {
	r := &layoutReader{checker: c, of: of, shapeOK: shapeOK, roles: map[string]string{}}
	ok := r.splits(fields.Get("split")) && r.partials(fields.Get("partial")) && r.roots(fields.Get("root"))
	return r.layout, ok
}

// claim gives a mesh dimension its one role.
func (r *layoutReader) claim(dim, role string, part program.Layout, pos program.Pos) bool {
	switch first := r.roles[dim]; {
	case first == "":
		r.roles[dim], r.layout = role, r.join(r.layout, part)
		return true
	case first == role:
		r.Errorf(pos, "%s is split on two axes along %s", r.of.name, dim).Fix("split one axis along each mesh dimension")
	case role == "partial":
		r.Errorf(pos, "%s cannot be both split and partial%s", r.of.name, onMesh(" along %s", dim)).
			Fix("keep split if each rank holds a block, or partial if each holds a full-shape term")
	default:
		r.Errorf(pos, "%s cannot be both %s and on a root%s", r.of.name, first, onMesh(" along %s", dim)).
			Fix("keep root if one rank holds all of it, or else remove root")
	}
	return false
}

// entriesOf returns those of a map. Any other node is the short form, which names no mesh dimension.
func entriesOf(node *recipe.Node, short recipe.Entry) []recipe.Entry {
	switch {
	case node == nil:
		return nil
	case node.Kind == recipe.Map:
		return node.Entries
	}
	return []recipe.Entry{short}
}

func (r *layoutReader) splits(node *recipe.Node) bool {
	for _, entry := range entriesOf(node, recipe.Entry{Key: node}) {
		a, ok := r.axis(entry.Key, r.of)
		if !ok || r.shapeOK && !r.has(r.of, a) {
			return false
		}
		dim := r.entryDim(entry.Value, node, "split: {%s: %s}")
		if dim == "" || !r.claim(dim, "split", splitOn(a.name, dim), a.pos) {
			return false
		}
	}
	return true
}

// entryDim reads the mesh dimension that an entry of node names, which is nil in the short form. example is the
// key's map form.
func (r *layoutReader) entryDim(named, node *recipe.Node, example string) string {
	dims := r.dims()
	switch {
	case named != nil:
		return r.dim(named)
	case len(dims) == 1:
		return dims[0]
	}
	r.Errorf(node.Pos, "%s needs a mesh dimension, one of %s", node.Describe(), strings.Join(dims, ", ")).
		Fix("write "+example, node, dims[len(dims)-1])
	return ""
}

func (r *layoutReader) partials(node *recipe.Node) bool {
	for _, entry := range entriesOf(node, recipe.Entry{Value: node}) {
		kind := r.partialKind(entry.Value)
		if kind == "" {
			return false
		}
		switch first := partialOf(r.layout); {
		case first != "" && first != kind:
			r.Errorf(entry.Value.Pos, "%s cannot be both a partial %s and a partial %s", r.of.name, first, kind).
				Fix("use one reduction along all mesh dimensions")
			return false
		case first == program.Avg && r.of.DType != "" && !r.of.DType.IsFloat():
			r.Errorf(entry.Value.Pos, "an average of integers truncates, so %s cannot await two", r.of.name).
				Fix("declare partial sums, and divide after both are reduced")
			return false
		}
		dim := r.entryDim(entry.Key, node, "partial: {%[2]s: %[1]s}")
		if dim == "" || !r.claim(dim, "partial", partialOn(kind, dim), entry.Value.Pos) {
			return false
		}
	}
	return true
}

func (c *checker) partialKind(node *recipe.Node) program.Reduction {
	if node.Text == "mean" {
		c.Errorf(node.Pos, `partial cannot be "mean"`).Fix("the mean across ranks is partial: avg")
		return ""
	}
	return program.Reduction(c.word(node, "partial", partialKinds))
}

func (r *layoutReader) roots(node *recipe.Node) bool {
	if node == nil {
		return true
	}
	if node.Kind != recipe.Map {
		return r.bareRoot(node)
	}
	for _, entry := range node.Entries {
		dim := r.dim(entry.Key)
		root, ok := r.root(entry.Value)
		if dim == "" || !ok || !r.claim(dim, "root", rootedOn(root, dim), entry.Key.Pos) {
			return false
		}
	}
	return true
}

// bareRoot puts the root on every mesh dimension that has no other role.
func (r *layoutReader) bareRoot(node *recipe.Node) bool {
	root, ok := r.root(node)
	free := slices.DeleteFunc(r.dims(), func(dim string) bool { return r.roles[dim] != "" })
	switch {
	case !ok:
		return false
	case len(free) == 0:
		free = r.dims()[:1] // for claim to refuse
	case len(free) > 1 && root != (program.Root{}):
		r.Errorf(node.Pos, "root %s needs a mesh dimension, one of %s", node, strings.Join(free, ", ")).
			Fix("give a position along each, as in root: {%s: 0, %s: %s}", free[0], free[1], node)
		return false
	}
	return !slices.ContainsFunc(free, func(dim string) bool { return !r.claim(dim, "root", rootedOn(root, dim), node.Pos) })
}

// root reads a position along a mesh dimension.
func (c *checker) root(node *recipe.Node) (program.Root, bool) {
	e := c.number(node)
	if e == nil {
		return program.Root{}, false
	}
	if e.DType != program.I64 || e.Int < 0 {
		c.Errorf(node.Pos, "root cannot be %s", node.Describe()).
			Fix("write an integer of 0 or more, or the name of a size such as last: ranks - 1")
		return program.Root{}, false
	}
	return program.Root{At: e.Int, Size: e.Name}, true
}

// layoutKeys writes a layout as a declaration would.
func layoutKeys(l program.Layout) string {
	var keys []string
	add := func(key string, entries []string) {
		switch {
		case len(entries) == 0:
		case dimsOf(l)[0] == program.Ranks:
			keys = append(keys, key+": "+entries[0])
		default:
			keys = append(keys, key+": {"+strings.Join(entries, ", ")+"}")
		}
	}
	var splits, partials, roots []string
	for _, split := range l.Splits {
		splits = append(splits, split.Axis+onMesh(": %s", split.Dim))
	}
	for _, partial := range l.Partials {
		partials = append(partials, onMesh("%s: ", partial.Dim)+string(partial.Reduce))
	}
	for _, root := range l.Roots {
		roots = append(roots, onMesh("%s: ", root.Dim)+rootText(root))
	}
	add("split", splits)
	add("partial", partials)
	add("root", roots)
	if keys == nil {
		return "no split, partial or root"
	}
	return strings.Join(keys, ", ")
}
