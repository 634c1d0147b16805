package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

// groupNorm reads x once for the moments, and once more in whatever the result fuses into.
func (l *lowering) groupNorm(value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	s := spaceOf(x.Dims)
	reduced := among(x.Dims, l.named(s, append([]string{value.Axis}, value.Over...)))
	batch := without(x.Dims, reduced...)
	if rows := value.Type.Layout.Rows; rows != nil {
		batch = leading(batch, l.routes[rows.Dispatch].Received) // only the first can be chunked
	}
	norm := l.newNorm(value, s.at[l.sizes[value.Axis]].Axis, reduced)
	perGroup := func(name string, dtype program.DType, more ...*ir.Axis) *ir.Buffer {
		return l.plan.NewBuffer(value.Name+name, dtype, slices.Concat(batch, []*ir.Axis{norm.Groups}, more)...)
	}

	segment := l.plan.NewAxis(ir.Axis{Name: value.Name + "_segments", Kind: ir.RowSegments, Norm: norm, Kept: batch, Reduced: reduced})
	moments := perGroup("_moments", ir.MomentsRecord, segment)
	element := ir.Cast(x.All(), value.Natural)
	l.add(&ir.Reduce{Out: moments.All(), Norm: norm, Over: reduced, Segment: segment, Value: element})

	finish := &ir.FinishNorm{
		Norm: norm, Eps: l.scalar(value.Eps), Moments: moments.All(),
		Mean:  perGroup("_mean", value.Natural).All(),
		Scale: perGroup("_scale", value.Natural).All(),
		Shift: perGroup("_shift", value.Natural).All(),
	}
	if norm.Team != nil {
		finish.Edges = l.shareEdges(norm, moments, batch, l.scalar(value.Chunks))
	}
	l.add(finish)
	if norm.Team == nil && value.Chunks != nil {
		l.plan.Notef(finish, "chunks has no effect: every group is on one rank")
	}

	s.at[norm.Groups] = l.groupOfChannel(value.Name, norm)
	centred := ir.Call(program.FnSub, element, s.read(finish.Mean.Buffer))
	scaled := ir.Call(program.FnMul, centred, s.read(finish.Scale.Buffer))
	return l.compute(value.Name, x.Dims, ir.Call(program.FnAdd, scaled, s.read(finish.Shift.Buffer)))
}

// groupOfChannel returns the coordinate of the current channel's group.
func (l *lowering) groupOfChannel(name string, norm *ir.Norm) ir.Coord {
	if count, isConstant := norm.Count.(*ir.Const); isConstant && count.Int == 1 {
		// Needing no table, the terms leave the loop over channels. A rank with no channels has no group.
		return ir.Coord{Axis: norm.Groups, Via: &ir.Const{Type: program.I64}, Checked: true}
	}
	groupOf := l.plan.NewBuffer(name+"_group_of", program.I64, norm.Channels)
	groupOf.Role = ir.Table
	l.plan.Setup = append(l.plan.Setup, &ir.NumberGroups{Origin: l.origin, Norm: norm, Out: groupOf.All()})
	return ir.Coord{Axis: norm.Groups, Via: groupOf.All()}
}

func (l *lowering) newNorm(value *program.Value, channels *ir.Axis, reduced []*ir.Axis) *ir.Norm {
	norm := &ir.Norm{Channels: channels, Count: l.scalar(value.Groups)}
	norm.Groups = l.plan.NewAxis(ir.Axis{Name: value.Name + "_groups", Kind: ir.Groups, Norm: norm})
	norm.Name = norm.Groups.Name
	for _, axis := range reduced {
		switch {
		case axis.Kind != ir.Block:
		case axis == channels:
			norm.Team = &ir.Team{Name: norm.Name, Norm: norm}
		default:
			norm.Team = axis.Team // every rank holds a part of every group
		}
	}
	return norm
}

// shareEdges gathers moments rather than adding up sums of squares, which would cancel.
func (l *lowering) shareEdges(norm *ir.Norm, moments *ir.Buffer, batch []*ir.Axis, chunks ir.Expr) *ir.Access {
	name := l.origin.Step
	edges := l.plan.NewAxis(ir.Axis{Name: name + "_edges", Kind: ir.Edges, Norm: norm})
	mine := l.plan.NewBuffer(name+"_edges", ir.EdgeRecord, slices.Concat(batch, []*ir.Axis{edges})...)
	l.add(&ir.MergeEdges{Norm: norm, Moments: moments.All(), Out: mine.All()})
	return l.stack(name+"_all_edges", norm.Team, mine, chunks).All()
}

// stack gives every member of team the buffers of all of them.
func (l *lowering) stack(name string, team *ir.Team, mine *ir.Buffer, chunks ir.Expr) *ir.Buffer {
	members := l.plan.NewAxis(ir.Axis{Name: l.origin.Step + "_members", Kind: ir.Members, Team: team})
	all := l.plan.NewBuffer(name, mine.DType, slices.Concat([]*ir.Axis{members}, mine.Dims)...)
	l.add(&ir.Collective{Kind: ir.Stack, Team: team, In: mine.All(), Out: all.All(), Chunks: chunks})
	return all
}
