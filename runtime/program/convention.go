package program

import (
	"sort"
	"strings"
)

// Convention is the signature of a recipe's NAME_mpi function. After the tensors and the scalars come the
// communicator as an MPI_Fint, a uint8_t* workspace and its int64_t length.
type Convention struct {
	Symbol  string
	Tensors []TensorArgument // sorted by name
	Scalars []ScalarArgument // sorted by name
}

// TensorArgument is a pointer to this rank's tile of an input or an output.
type TensorArgument struct {
	Name     string
	Type     Type
	IsOutput bool
	Index    int // among the inputs and then the outputs, in declared order
}

// ScalarArgument is a size, as an int64_t, or a param, as a double.
type ScalarArgument struct {
	Name    string
	IsParam bool
	Index   int // in Program.Sizes or Program.Params

	// Local is set for a size that an input or output is split on: the argument is this rank's extent. If the
	// size is split along several mesh dimensions, the first such tensor in declared order decides.
	Local *Split
}

// Convention returns how other harnesses call the program.
func (p *Program) Convention() Convention {
	c := Convention{Symbol: strings.NewReplacer("-", "_", ".", "_").Replace(p.Name) + "_mpi"}
	for _, input := range p.Inputs() {
		c.Tensors = append(c.Tensors, TensorArgument{Name: input.Name, Type: input.Type, Index: len(c.Tensors)})
	}
	for _, output := range p.Outputs {
		c.Tensors = append(c.Tensors, TensorArgument{Name: output.Name, Type: output.Type, IsOutput: true, Index: len(c.Tensors)})
	}
	for i, size := range p.Sizes {
		c.Scalars = append(c.Scalars, ScalarArgument{Name: size.Name, Index: i, Local: firstSplit(c.Tensors, size.Name)})
	}
	for i, param := range p.Params {
		c.Scalars = append(c.Scalars, ScalarArgument{Name: param.Name, IsParam: true, Index: i})
	}
	sort.Slice(c.Tensors, func(a, b int) bool { return c.Tensors[a].Name < c.Tensors[b].Name })
	sort.Slice(c.Scalars, func(a, b int) bool { return c.Scalars[a].Name < c.Scalars[b].Name })
	return c
}

func firstSplit(tensors []TensorArgument, axis string) *Split {
	for _, tensor := range tensors {
		if dim, ok := tensor.Type.Layout.SplitOf(axis); ok {
			return &Split{Axis: axis, Dim: dim}
		}
	}
	return nil
}
