package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

func (l *lowering) matmul(id program.ValueID, value *program.Value) *ir.Buffer {
	a, aType := l.factor(value, 0)
	b, bType := l.factor(value, 1)
	s := l.space(slices.Concat(value.Type.Axes, value.Over), aType.Layout, bType.Layout)
	over := l.named(s, value.Over)

	var r *route
	if rows := value.Type.Layout.Rows; rows != nil {
		r = l.routes[rows.Dispatch]
	}
	// BLAS has neither exact integers nor a way to pick a matrix by each row's slot.
	if !value.Natural.IsFloat() || r != nil && (slices.Contains(a.Dims, r.slots) || slices.Contains(b.Dims, r.slots)) {
		product := ir.Fn(program.FnMul, ir.Cast(s.read(a), value.Natural), ir.Cast(s.read(b), value.Natural))
		total, kept := l.reduce(value.Name, program.Sum, s, over, product)
		return l.compute(value.Name, kept, ir.Cast(total, value.Natural))
	}

	lead := l.wantedLead(id, s)
	if r != nil {
		lead = r.Received
	}
	if !slices.Contains(s.read(a).Axes(), lead) && slices.Contains(s.read(b).Axes(), lead) {
		a, b = b, a
	}
	aAxes, bAxes := s.read(a).Axes(), s.read(b).Axes()
	gemm := &ir.Gemm{
		Batch: without(among(aAxes, bAxes), over...),
		M:     without(aAxes, bAxes...),
		N:     without(bAxes, aAxes...),
		K:     among(aAxes, over),
	}
	var experts []*ir.Axis
	if r != nil && slices.Contains(gemm.N, r.experts) {
		experts = []*ir.Axis{r.experts}
		gemm.M, gemm.N = leading(gemm.M, r.Received), without(gemm.N, r.experts)
	}

	dtype := value.Natural
	if a.DType == b.DType && a.DType.IsHalf() {
		dtype = a.DType
	} else if a.DType.IsFP8() && b.DType.IsFP8() {
		dtype = program.BF16 // holds both kinds exactly
	}
	gemm.A = l.matrix(a, dtype, nil, gemm.Batch, gemm.M, gemm.K)
	gemm.B = l.matrix(b, dtype, experts, gemm.Batch, gemm.N, gemm.K)
	out := l.plan.NewBuffer(value.Name, value.Natural, slices.Concat(gemm.Batch, gemm.M, gemm.N)...)
	gemm.C = out.All()
	if experts != nil {
		l.forEachExpert(r, gemm)
	}
	l.add(gemm)
	return out
}

// factor is operand, but for a block of a whole value it gives that value's buffer. A GEMM reads the block where it lies.
func (l *lowering) factor(value *program.Value, i int) (*ir.Buffer, program.Type) {
	buffer, t := l.operand(value, i)
	if e := l.plan.Program.Values[value.Args[i]].Expr; e != nil && e.Fn == program.FnValue && e.DType == t.DType && len(t.Layout.Roots) == 0 {
		buffer = l.buffers[e.Value]
	}
	return buffer, t
}

// wantedLead returns the axis that a reader would like outermost, which saves a transpose.
func (l *lowering) wantedLead(id program.ValueID, s space) *ir.Axis {
	p := l.plan.Program
	for _, reader := range p.Values[id+1:] {
		if reader.Op == program.OpReduceScatter && reader.Args[0] == id {
			return s.at[l.sizes[reader.Axis]].Axis
		}
	}
	for _, output := range p.Outputs {
		if output.Value == id && len(output.Type.Axes) > 0 {
			return s.at[l.sizes[output.Type.Axes[0]]].Axis
		}
	}
	return nil
}

// matrix returns buffer as a strided batch of matrices, and copies it only if it is not one.
func (l *lowering) matrix(buffer *ir.Buffer, dtype program.DType, experts, batch, outer, inner []*ir.Axis) *ir.Access {
	dims := slices.Concat(experts, batch, outer, inner)
	s := spaceOf(dims)
	access := s.read(buffer)
	if buffer.DType == dtype && isRun(access, batch) && isRun(access, outer) && isRun(access, inner) &&
		(len(outer) == 0 || len(inner) == 0 || endsWith(access, outer) || endsWith(access, inner)) {
		return access
	}
	return l.arrange(buffer, buffer.Name, dtype, dims).All()
}

// isRun reports whether one stride steps through all of group.
func isRun(access *ir.Access, group []*ir.Axis) bool {
	if len(group) == 0 {
		return true
	}
	first := slices.Index(access.Axes(), group[0])
	rest := access.Buffer.Dims[first+1:]
	return len(rest) >= len(group)-1 && slices.Equal(rest[:len(group)-1], group[1:])
}

func endsWith(access *ir.Access, group []*ir.Axis) bool {
	return access.At[len(access.At)-1].Axis == group[len(group)-1]
}
