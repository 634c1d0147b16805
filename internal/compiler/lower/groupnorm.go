package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/extent"
)

// groupNorm reads x once for the moments, and once more in whatever the result fuses into.
func (l *lowering) groupNorm(value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	s := spaceOf(x.Dims)
	reduced := among(x.Dims, l.named(s, append([]string{value.Axis}, value.Over...)))
	batch := rowsFirst(without(x.Dims, reduced...))
	norm, team := l.newNorm(value, s.at[l.sizes[value.Axis]].Axis, reduced)
	perGroup := func(name string, dtype program.DType, more ...*ir.Axis) *ir.Buffer {
		return l.plan.NewBuffer(value.Name+name, dtype, slices.Concat(batch, []*ir.Axis{norm.Groups}, more)...)
	}

	terms := ir.Product(func(axis *ir.Axis) extent.Int {
		if axis == norm.Channels {
			return extent.WidestGroup(norm.Of)
		}
		return axis.Extent
	}, reduced...)
	segment := l.segments(value.Name, true, extent.Mul(expected(batch...), norm.Groups.Extent), terms)
	moments := perGroup("_moments", ir.MomentsRecord, segment)
	element := ir.Cast(x.All(), value.Natural)
	l.add(&ir.Reduce{Out: moments.All(), Norm: norm, Over: reduced, Terms: terms, Segment: segment, Value: element})

	onMoments := func(routine, what string, args ...ir.Arg) *ir.Call {
		return &ir.Call{Routine: routine, What: "kernel: " + what, Slices: batch[:min(len(batch), 1)], Args: append([]ir.Arg{
			ir.Given("Norm", norm.Of), ir.In("Moments", moments.All()), ir.Count("Batch", batch...), ir.Count("Segments", segment),
		}, args...)}
	}
	mean, scale, shift := perGroup("_mean", value.Natural), perGroup("_scale", value.Natural), perGroup("_shift", value.Natural)
	finish := onMoments("finish_norm", "mean and scale", ir.With("Eps", ir.Scalar{Value: l.expr(value.Eps, space{})}),
		ir.Out("Mean", mean.All()), ir.Out("Scale", scale.All()), ir.Out("Shift", shift.All()))
	if team != nil { // it gathers moments rather than adding up sums of squares, which would cancel
		edges := l.plan.NewAxis(value.Name+"_edges", ir.Scratch, sharedGroups(norm, team))
		mine := l.plan.NewBuffer(value.Name+"_edges", ir.EdgeRecord, slices.Concat(batch, []*ir.Axis{edges})...)
		l.add(onMoments("merge_edges", "moments of shared groups", ir.Out("Out", mine.All()), ir.Count("Edges", edges)))
		all := l.stack("moments", team, mine, l.count(value.Chunks))
		finish.Args = append(finish.Args, ir.In("Shared", all.All()), ir.Count("Members", all.Dims[0]), ir.Count("Edges", edges))
	}
	l.add(finish)
	if team == nil && value.Chunks != nil {
		l.plan.Notef(finish, "chunks has no effect: every group is on one rank")
	}

	s.at[norm.Groups] = l.groupOfChannel(value, norm)
	centred := ir.Fn(program.FnSub, element, s.read(mean))
	scaled := ir.Fn(program.FnMul, centred, s.read(scale))
	return l.compute(value.Name, x.Dims, ir.Fn(program.FnAdd, scaled, s.read(shift)))
}

// groupOfChannel returns the coordinate of the current channel's group.
func (l *lowering) groupOfChannel(value *program.Value, norm *ir.Norm) ir.Coord {
	if count, isConstant := l.count(value.Groups).Constant(); isConstant && count == 1 {
		// Needing no table, the terms leave the loop over channels. A rank with no channels has no group.
		return ir.Coord{Axis: norm.Groups, Via: &ir.Const{Type: program.I64}, Checked: true}
	}
	groupOf := l.plan.NewBuffer(value.Name+"_group_of", program.I64, norm.Channels)
	groupOf.Role = ir.Table
	l.plan.Setup = append(l.plan.Setup, &ir.Call{
		Origin: l.origin, Routine: "number_groups", Args: []ir.Arg{ir.Given("Norm", norm.Of), ir.Out("Out", groupOf.All())},
	})
	return ir.Coord{Axis: norm.Groups, Via: groupOf.All()}
}

// newNorm also returns the ranks that share this one's groups, or nil if every group is on one rank.
func (l *lowering) newNorm(value *program.Value, channels *ir.Axis, reduced []*ir.Axis) (norm *ir.Norm, team *ir.Team) {
	held := extent.First(channels.Extent)
	if channels.Kind == ir.Block {
		held = extent.Own(channels.Blocks)
	}
	name := l.objectNames.Claim(value.Name)
	groups := extent.Let("groups_"+name, extent.GroupsOf(channels.Root().Extent, l.count(value.Groups), held))
	norm = &ir.Norm{Of: groups, Channels: channels, Groups: l.plan.NewAxis(value.Name+"_groups", ir.Segments, extent.GroupCount(groups))}
	for _, axis := range reduced {
		switch {
		case axis.Kind != ir.Block:
		case axis != channels:
			team = axis.Team // every rank holds a part of every group
		case l.plan.Program.HasMesh():
			team = &ir.Team{Of: extent.Let("sharers_"+name, extent.SharersOnMesh(groups, axis.Blocks, axis.Team.Stride))}
		default:
			team = &ir.Team{Of: extent.Let("sharers_"+name, extent.Sharers(groups, axis.Blocks))}
		}
	}
	return norm, team
}

// sharedGroups counts the groups whose moments a rank shares: its first and last, or else all.
func sharedGroups(norm *ir.Norm, team *ir.Team) extent.Int {
	if team.Dim != "" {
		return norm.Groups.Extent
	}
	return extent.If(extent.Equal(extent.Members(team.Of), extent.Const(0)), extent.Const(0), extent.Const(2))
}
