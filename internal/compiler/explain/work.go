package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

func (e *Explanation) addWork(plan *ir.Plan, r rank) {
	var pending *ir.Event
	for stage, s := range plan.Stages {
		for _, instr := range s.Instrs {
			switch instr := instr.(type) {
			case ir.Wait:
				pending = instr.Event
			case ir.Op:
				work := Work{Number: len(e.Work) + 1, Stream: "compute", Step: instr.Info().Step, What: describeOp(instr, r), Chunks: 1, stage: stage}
				if instr.Stream() == ir.Comm {
					work.Stream = "comm"
				}
				if s.Pipeline != nil {
					work.Chunks = int64(r.scalar(s.Pipeline.Chunks))
				}
				if pending != nil {
					work.WaitsFor = slices.Index(plan.Ops, pending.After) + 1
					work.PerChunk = s.Pipeline != nil && s.Pipeline == pending.After.Info().Pipeline
				}
				_, work.HostWaits = instr.(*ir.ReadCounts)
				e.routed = e.routed || work.HostWaits
				e.Work, pending = append(e.Work, work), nil
			}
		}
	}
}

func describeOp(op ir.Op, r rank) string {
	switch op := op.(type) {
	case *ir.Map:
		return "kernel: " + describeMap(op) + fusing(op)
	case *ir.Reduce:
		if op.Norm != nil {
			return "kernel: moments" + fusing(op)
		}
		return "kernel: " + string(op.Kind) + fusing(op)
	case *ir.Gemm:
		if slices.ContainsFunc(op.B.Axes(), func(a *ir.Axis) bool { return a.Kind == ir.Expert }) {
			return fmt.Sprintf("grouped GEMM of %s", op.A.DType())
		}
		return fmt.Sprintf("GEMM of %s", op.A.DType())
	case *ir.Transfer:
		return describeTransfer(op, r)
	case *ir.Collective:
		return describeCollective(op, r)
	case *ir.TopK:
		return "kernel: top_k"
	case *ir.MergeTop:
		return "kernel: top_k of all ranks' winners"
	case *ir.ScanTotals:
		return "kernel: totals of segments"
	case *ir.Scan:
		return "kernel: running " + string(op.Kind)
	case *ir.Halo:
		return fmt.Sprintf("send/recv of %s halo rows%s", cmp.Or(op.Below, op.Above).DType(), across(op.Reach.Block.Team.Name))
	case *ir.Shift:
		return fmt.Sprintf("send/recv of %s rows%s", op.In.DType(), across(op.Reach.Block.Team.Name))
	case *ir.Reinterpret:
		if op.IsFree() {
			return "no work: the same memory under other axes"
		}
		return "copy"
	case *ir.MergeEdges:
		return "kernel: moments of shared groups"
	case *ir.FinishNorm:
		return "kernel: mean and scale"
	case *ir.CountRows:
		return "kernel: count rows"
	case *ir.ReadCounts:
		return "copy counts to the host"
	case *ir.CheckIDs:
		return "copy the largest id to the host"
	case *ir.PlaceRows:
		return "kernel: place rows"
	case *ir.LabelRows:
		return "kernel: label rows"
	case *ir.Exchange:
		cargo := map[ir.AxisKind]string{ir.Sent: "rows", ir.Parcels: "tokens, once to a rank", ir.Foreign: "rows, home"}
		return fmt.Sprintf("send/recv of %s %s", op.In.DType(), cargo[op.Cargo()])
	default:
		return "kernel"
	}
}

func fusing(op ir.Op) string {
	if steps := ir.FusedSteps(op); len(steps) > 0 {
		return ", with " + strings.Join(steps, ", ")
	}
	return ""
}

func describeCollective(op *ir.Collective, r rank) string {
	in, out := op.In.Buffer, op.Out.Buffer
	switch {
	case op.Kind == ir.Stack && in.DType == ir.EdgeRecord:
		return "all_gather of moments"
	case op.Kind == ir.Stack && len(in.Dims) > 0 && in.Dims[0].Kind == ir.Counters:
		return "all_gather of counts"
	case op.Kind == ir.Stack && len(in.Dims) > 0 && in.Dims[0].Kind == ir.Pair:
		return "all_gather of winners" + across(op.Team.Name)
	case op.Kind == ir.Stack:
		return "all_gather of totals"
	}
	text := fmt.Sprintf("%s of %s%s", op.Kind, in.DType, across(op.Team.Name))
	if out.Inside == in || in.Inside == out || out.Twin == in {
		text += ", in place"
	}
	if op.Kind == ir.Scatter || op.Kind == ir.Gather || (op.Root == nil && op.Kind != ir.AllReduce && !r.isOneCall(op)) {
		text += ", by send/recv"
	}
	return text
}

func describeMap(op *ir.Map) string {
	what := cmp.Or(describeCopy(op), "elementwise")
	if len(op.Out.Buffer.Dims) > 0 && slices.Contains([]ir.AxisKind{ir.Sent, ir.Parcels, ir.Foreign}, op.Out.Buffer.Dims[0].Kind) {
		what = "pack rows"
	}
	ir.Walk(op.Value, func(e ir.Expr) {
		if fold, ok := e.(*ir.Fold); ok {
			what = string(fold.Kind)
		}
	})
	return what
}

// describeCopy returns "" unless op only moves the elements of one buffer.
func describeCopy(op *ir.Map) string {
	read, converted := copied(op.Value)
	if read == nil || slices.ContainsFunc(read.At, func(at ir.Coord) bool { return at.Via != nil }) {
		return ""
	}
	isRoot := func(a *ir.Axis) bool { return a.Kind == ir.OnRoot }
	from, to := slices.DeleteFunc(read.Axes(), isRoot), slices.DeleteFunc(op.Out.Axes(), isRoot)
	switch transposed := !slices.Equal(from, to); {
	case len(from) != len(to):
		return ""
	case transposed && converted:
		return "transposed copy, converted to " + string(op.Out.DType())
	case transposed:
		return "transposed copy"
	case converted:
		return "copy, converted to " + string(op.Out.DType())
	default:
		return "copy"
	}
}

// copied returns the read that e is, apart from names and conversions, or nil.
func copied(e ir.Expr) (read *ir.Access, converted bool) {
	switch e := e.(type) {
	case *ir.Access:
		return e, false
	case *ir.Named:
		return copied(e.Value)
	case *ir.Apply:
		if e.Fn == program.FnCast {
			read, _ = copied(e.Args[0])
			return read, true
		}
	}
	return nil, false
}
