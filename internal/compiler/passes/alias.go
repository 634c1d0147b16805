package passes

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// ForwardOutputs removes each Map that only copies a temporary to an output. Whatever wrote the
// temporary writes the output instead.
func ForwardOutputs(plan *ir.Plan) {
	plan.Ops = slices.DeleteFunc(plan.Ops, func(op ir.Op) bool {
		kernel, ok := op.(*ir.Map)
		if !ok || kernel.Out.Buffer.Role != ir.Output {
			return false
		}
		value := kernel.Value
		for named, ok := value.(*ir.Named); ok; named, ok = value.(*ir.Named) {
			value = named.Value
		}
		read, ok := value.(*ir.Access)
		out := kernel.Out.Buffer
		if !ok || read.Buffer.Role != ir.Temporary || !slices.Equal(read.Buffer.Dims, out.Dims) || !slices.Equal(read.At, kernel.Out.At) {
			return false
		}
		*read.Buffer = *out
		plan.Arguments[out.Argument] = read.Buffer
		return true
	})
}

// InPlace gives collectives the vendor's in-place form wherever nothing else needs the memory. An
// input is overwritten only if the recipe allows it.
func InPlace(plan *ir.Plan) {
	for i, op := range plan.Ops {
		collective, ok := op.(*ir.Collective)
		if transfer, is := op.(*ir.Transfer); is {
			collective, ok = &transfer.Collective, transfer.CanShare()
		}
		if !ok || collective.Kind == ir.Stack {
			continue
		}
		if obstacle := share(plan, collective, plan.Ops[i+1:]); obstacle != "" && collective.InPlace {
			plan.Notef(op, "in_place is not used: %s", obstacle)
		}
	}
}

// share puts one of the collective's buffers inside the other, or returns why it cannot.
func share(plan *ir.Plan, op *ir.Collective, later []ir.Op) (obstacle string) {
	in, out := op.In.Buffer, op.Out.Buffer
	if op.Kind != ir.AllGather && (op.Root == nil || op.Kind == ir.ReduceToRoot) {
		if reader := firstReader(later, in); reader != nil {
			return "step " + reader.Info().Step + " reads " + in.Name + " later"
		}
	}
	switch {
	case in.Role == ir.Output || in.Inside != nil:
		return in.Name + " has its place already"
	case out.Inside != nil:
		return out.Name + " has its place already"
	case op.Root != nil && (in.Role != ir.Input || out.Role != ir.Output):
		return "with a root, it needs an input as the operand and an output as the result"
	case in.Role == ir.Input:
		return shareInput(plan, op)
	case op.Kind == ir.ReduceScatter && out.Role == ir.Output:
		return "the result goes straight to the output " + out.Name
	case op.Kind == ir.AllGather || out.Role == ir.Output:
		in.Inside = out
	default:
		out.Inside = in
	}
	return ""
}

func shareInput(plan *ir.Plan, op *ir.Collective) (obstacle string) {
	in, out := op.In.Buffer, op.Out.Buffer
	switch {
	case !op.InPlace || slices.Contains(plan.Consumed, in):
		return "another step consumes " + in.Name
	case out.Role == ir.Output:
		out.Twin = in
	case op.Kind == ir.AllGather:
		return "the input " + in.Name + " has no room for the other ranks' blocks"
	default:
		out.Inside = in
	}
	plan.Consumed = append(plan.Consumed, in)
	return ""
}

func firstReader(ops []ir.Op, buffer *ir.Buffer) ir.Op {
	for _, op := range ops {
		if slices.ContainsFunc(ir.Reads(op), func(a *ir.Access) bool { return a.Buffer.Outermost() == buffer.Outermost() }) {
			return op
		}
	}
	return nil
}
