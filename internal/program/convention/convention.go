// Package convention says how NAME_mpi is called, which an export defines and a hand-written kernel must.
package convention

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/cclgen/cclgen/internal/program"
)

// Signature is that of a recipe's NAME_mpi function. After the tensors and the scalars come the
// communicator as an MPI_Fint, a uint8_t* workspace and its int64_t length.
type Signature struct {
	Symbol  string
	Tensors []TensorArgument // sorted by name
	Scalars []ScalarArgument // sorted by name
}

// TensorArgument is a pointer to this rank's tile of an input or an output.
type TensorArgument struct {
	Name     string
	Type     program.Type
	IsOutput bool
	Index    int // among the inputs and then the outputs, in declared order
}

// ScalarArgument is a size that is not fixed, as an int64_t, or a param, as a double.
type ScalarArgument struct {
	Name    string
	IsParam bool
	Index   int // in program.Program.Sizes or program.Program.Params

	// Local is set if every input and output that has the size as an axis is split on it: the argument is then this
	// rank's extent. If they split it along several mesh dimensions, the first in declared order decides.
	Local *program.Split
}

// Of returns how other harnesses call the program.
func Of(p *program.Program) Signature {
	c := Signature{Symbol: strings.NewReplacer("-", "_", ".", "_").Replace(p.Name) + "_mpi"}
	for _, input := range p.Inputs() {
		c.Tensors = append(c.Tensors, TensorArgument{Name: input.Name, Type: input.Type, Index: len(c.Tensors)})
	}
	for _, output := range p.Outputs {
		c.Tensors = append(c.Tensors, TensorArgument{Name: output.Name, Type: output.Type, IsOutput: true, Index: len(c.Tensors)})
	}
	for i, size := range p.Sizes {
		if !size.Fixed {
			c.Scalars = append(c.Scalars, ScalarArgument{Name: size.Name, Index: i, Local: localSplit(p, c.Tensors, size.Name)})
		}
	}
	for i, param := range p.Params {
		c.Scalars = append(c.Scalars, ScalarArgument{Name: param.Name, IsParam: true, Index: i})
	}
	sort.Slice(c.Tensors, func(a, b int) bool { return c.Tensors[a].Name < c.Tensors[b].Name })
	sort.Slice(c.Scalars, func(a, b int) bool { return c.Scalars[a].Name < c.Scalars[b].Name })
	return c
}

// localSplit returns the split whose block stands for a size, or nil if any tensor is whole on it.
func localSplit(p *program.Program, tensors []TensorArgument, size string) (local *program.Split) {
	for _, tensor := range tensors {
		for _, axis := range tensor.Type.Axes {
			if original(p, axis) != size {
				continue
			}
			dim, isSplit := tensor.Type.Layout.SplitOf(axis)
			if !isSplit {
				return nil
			}
			if local == nil || local.Axis != size && axis == size {
				local = &program.Split{Axis: axis, Dim: dim}
			}
		}
	}
	return local
}

// original sees through a fixed size that is only a second name for another. A shape needs one to have a size
// twice, and a harness has one name for both.
func original(p *program.Program, name string) string {
	for _, size := range p.Sizes {
		if size.Name == name && size.Fixed && size.Default.Fn == program.FnSize {
			return original(p, size.Default.Name)
		}
	}
	return name
}

// CheckConveyed refuses a binding whose mesh or blocks the arguments of NAME_mpi do not convey. A right kernel
// would look for its tiles elsewhere.
func CheckConveyed(p *program.Program, b *program.Binding) error {
	signature := Of(p)
	sizes, blocks := map[string]int64{}, map[string][]int64{}
	for _, scalar := range signature.Scalars {
		if !scalar.IsParam {
			sizes[scalar.Name] = b.Sizes[scalar.Name]
		}
		if scalar.Local != nil {
			blocks[p.BlocksKey(*scalar.Local)] = program.Lengths(b.Blocks[*scalar.Local])
		}
	}
	if p.HasMesh() && !slices.Equal(p.MeshAt(b.Ranks, sizes, nil), b.Mesh) {
		var words []string
		for _, dim := range b.Mesh {
			words = append(words, fmt.Sprintf("%s = %d", dim.Name, dim.Extent))
		}
		return p.ErrorAt(*p.Mesh[0].Pos, "%s is not told the mesh, so it takes the recipe's and cannot know of %s: "+
			"leave the mesh to the recipe, or write this one there; a dimension that follows a size is passed with that size",
			signature.Symbol, strings.Join(words, " by "))
	}
	told, err := p.BindBlocks(b.Ranks, sizes, blocks)
	if err != nil {
		return fmt.Errorf("%s is not told these blocks, and those that it would deal do not fit: %w", signature.Symbol, err)
	}
	for _, split := range p.DeclaredSplits() {
		if !slices.Equal(told.Blocks[split], b.Blocks[split]) {
			return fmt.Errorf("%s is not told the blocks of %s, so it takes them to be %s and cannot know of %s: drop --blocks; "+
				"a kernel is told the blocks of a size only if every input and output that has the axis is split on it",
				signature.Symbol, p.BlocksKey(split), program.LengthsText(told.Blocks[split]), program.LengthsText(b.Blocks[split]))
		}
	}
	return nil
}
