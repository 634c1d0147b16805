package variant

import (
	"slices"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/runtime/result"
)

// typeWords are nccl-tests' names of the dtypes.
//
//exhaustive:enforce
var typeWords = map[program.DType]string{
	program.I8: "int8", program.U8: "uint8", program.I32: "int32", program.U32: "uint32",
	program.I64: "int64", program.U64: "uint64", program.F16: "half", program.F32: "float",
	program.F64: "double", program.BF16: "bfloat16", program.F8E4M3: "f8e4m3", program.F8E5M2: "f8e5m2",
}

func dtypeOf(word string) program.DType {
	for dtype, known := range typeWords {
		if known == word {
			return dtype
		}
	}
	return ""
}

// vectorCollectives are the ops that nccl-tests runs on a tensor of one axis.
var vectorCollectives = map[program.Op]string{
	program.OpAllReduce: result.AllReduce, program.OpReduceScatter: result.ReduceScatter,
	program.OpReduceToRoot: result.Reduce, program.OpAllGather: result.AllGather, program.OpGather: result.Gather,
	program.OpBroadcast: result.Broadcast, program.OpScatter: result.Scatter,
}

// Collective returns nccl-tests' name of the collective that a program is, or "" if it is none of them.
// Such a program has one input, one step and one output, and the last of their axes sets the message size.
func Collective(p *program.Program) string {
	if p.HasMesh() || len(p.Values) != 2 || len(p.Inputs()) != 1 || len(p.Outputs) != 1 {
		return ""
	}
	in, step, out := p.Values[0].Type, p.Values[1], p.Outputs[0].Type
	if step.Type.DType != in.DType || out.DType != in.DType || !slices.Equal(out.Axes, in.Axes) ||
		step.Reduce.IsLogical() || len(in.Axes) == 0 {
		return ""
	}
	peers := in.Axes[:len(in.Axes)-1]
	if slices.ContainsFunc(peers, func(axis string) bool { return !isRankCount(p, axis) }) {
		return ""
	}
	switch {
	case len(peers) == 0:
		return vectorCollectives[step.Op]
	case len(peers) == 1 && step.Op == program.OpShift && isSplitOn(in, peers[0]) && step.Axis == peers[0] &&
		step.Wrap && step.Offset.Fn == program.FnConst && step.Offset.Int == 1:
		return result.SendRecv
	case len(peers) == 2 && step.Op == program.OpAllToAll && slices.Contains(peers, step.From[0]) &&
		slices.Contains(peers, step.Axis):
		return result.AllToAll
	}
	return ""
}

func isSplitOn(t program.Type, axis string) bool {
	_, split := t.Layout.SplitOf(axis)
	return split
}

// isRankCount reports whether a size's default is the rank count, directly or through other sizes.
func isRankCount(p *program.Program, name string) bool {
	return name == program.Ranks || slices.ContainsFunc(p.Sizes, func(size program.Size) bool {
		return size.Name == name && size.Default.Fn == program.FnSize && isRankCount(p, size.Default.Name)
	})
}

// rootOf returns the root of a plain collective, if it has one.
func rootOf(p *program.Program) (program.Root, bool) {
	roots := slices.Concat(p.Values[0].Type.Layout.Roots, p.Outputs[0].Type.Layout.Roots)
	if len(roots) == 0 {
		return program.Root{}, false
	}
	return roots[0], true
}
