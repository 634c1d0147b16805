package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

const maxMeshDims = 8

// mesh gives the program its grid of ranks, which is one row of them if the recipe declares none.
func (c *checker) mesh() {
	c.each(meshSymbol, func(s *symbol) {
		c.resolve(s)
		if len(c.program.Mesh) == maxMeshDims {
			c.Errorf(s.pos, "the mesh has more than %d dimensions", maxMeshDims).Fix("declare neighbouring dimensions as one")
		}
		c.program.Mesh = append(c.program.Mesh, program.MeshDim{Name: s.name, Extent: s.size, Pos: &s.pos})
	})
	if len(c.program.Mesh) == 0 {
		c.program.Mesh = []program.MeshDim{{Name: program.Ranks, Extent: program.SizeOf(program.Ranks)}}
	}
}

func (c *checker) dims() []string {
	var dims []string
	for _, dim := range c.program.Mesh {
		dims = append(dims, dim.Name)
	}
	return dims
}

// dim reads the name of a mesh dimension. It returns "" for a bad one.
func (c *checker) dim(node *recipe.Node) string {
	dims := c.dims()
	switch s := c.symbols[node.Text]; {
	case slices.Contains(dims, node.Text):
		return node.Text
	case s != nil && s.invalid:
	case !c.program.HasMesh():
		c.Errorf(node.Pos, "%s is not a mesh dimension: the recipe has no mesh", node.Describe()).
			Fix("name no dimension, or declare them, as in mesh: {dp: 2, tp: ranks / dp}")
	case node.Kind == recipe.List:
		c.Errorf(node.Pos, "expected one mesh dimension, not a list").Fix("name one of %s; a collective across two takes two steps", strings.Join(dims, ", "))
	default:
		c.Errorf(node.Pos, "%s is not a mesh dimension", node.Describe()).Suggest(node.Text, dims)
	}
	return ""
}

// confirmAcross checks the across of an op whose operand leaves it no choice. dim is "" where it
// does not communicate.
func (c *checker) confirmAcross(s *stepFields, dim string) bool {
	node := s.Get("across")
	if node == nil {
		return true
	}
	switch named := c.dim(node); {
	case named == "":
	case dim == "":
		c.Errorf(node.Pos, "this %s does not communicate, since no axis that it spans is split", s.op).Fix("remove across")
	case named != dim:
		c.Errorf(node.Pos, "this %s runs across %s, as its operand's layout says", s.op, dim).Fix("remove across, or write across: %s", dim)
	default:
		return true
	}
	return false
}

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

// join merges layouts that share no mesh dimension, in mesh order.
func (c *checker) join(layouts ...program.Layout) program.Layout {
	var joined program.Layout
	for _, dim := range c.program.Mesh {
		for _, l := range layouts {
			part := along(l, dim.Name)
			joined.Splits = append(joined.Splits, part.Splits...)
			joined.Partials = append(joined.Partials, part.Partials...)
			joined.Roots = append(joined.Roots, part.Roots...)
			if l.Rows != nil {
				joined.Rows = l.Rows
			}
		}
	}
	return joined
}

// along returns what a layout says about one mesh dimension.
func along(l program.Layout, dim string) program.Layout {
	return filter(l, func(other string) bool { return other == dim })
}

// apart returns a layout that is whole along one mesh dimension, and otherwise as l.
func apart(l program.Layout, dim string) program.Layout {
	rest := filter(l, func(other string) bool { return other != dim })
	rest.Rows = l.Rows
	return rest
}

func filter(l program.Layout, keep func(dim string) bool) program.Layout {
	return program.Layout{
		Splits:   kept(l.Splits, func(s program.Split) bool { return keep(s.Dim) }),
		Partials: kept(l.Partials, func(p program.Partial) bool { return keep(p.Dim) }),
		Roots:    kept(l.Roots, func(r program.Root) bool { return keep(r.Dim) }),
	}
}

// dimsOf lists the mesh dimensions along which a layout is not whole.
func dimsOf(l program.Layout) []string {
	var dims []string
	filter(l, func(dim string) bool {
		dims = append(dims, dim)
		return false
	})
	return dims
}

// strayDim returns a mesh dimension along which l is neither whole nor the one split that is allowed, or "".
func strayDim(l program.Layout, axis, dim string) string {
	for _, other := range dimsOf(l) {
		if !sameLayout(along(l, other), splitOn(axis, dim)) {
			return other
		}
	}
	return ""
}

func splitOn(axis, dim string) program.Layout {
	return program.Layout{Splits: []program.Split{{Axis: axis, Dim: dim}}}
}

func partialOn(kind program.Reduction, dim string) program.Layout {
	return program.Layout{Partials: []program.Partial{{Dim: dim, Reduce: kind}}}
}

func rootedOn(root program.Root, dim string) program.Layout {
	root.Dim = dim
	return program.Layout{Roots: []program.Root{root}}
}

func sameLayout(a, b program.Layout) bool {
	return slices.Equal(a.Splits, b.Splits) && slices.Equal(a.Partials, b.Partials) && slices.Equal(a.Roots, b.Roots)
}

// onMesh formats a mesh dimension's name, or gives nothing in a recipe with no mesh.
func onMesh(format, dim string) string {
	if dim == program.Ranks {
		return ""
	}
	return fmt.Sprintf(format, dim)
}

func acrossText(dim string) string { return onMesh(", across: %s", dim) }

func rootText(root program.Root) string { return cmp.Or(root.Size, fmt.Sprint(root.At)) }
