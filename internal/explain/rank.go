package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/cclgen/cclgen/internal/ir"
	"github.com/cclgen/cclgen/runtime/program"
)

// Segments depend on the device. These are the longest that the generated code makes on a GPU, so
// a large reduction is counted rightly, and a small one, whose scratch is negligible, too low.
const (
	longestRowSegment    = 256 * 4 * 1024
	longestColumnSegment = 256
)

const routeHeadroom = 1.25

// rank works out one rank's extents, as the generated code does when it is resized. They are floats
// because dispatched rows are an expectation, and so that no product overflows.
type rank struct {
	*program.Binding
	index int
}

func newRank(binding *program.Binding, index int) rank { return rank{binding, index} }

func (r rank) scalar(e ir.Expr) float64 { return float64(r.integer(e)) }

// integer evaluates an expression over sizes.
func (r rank) integer(e ir.Expr) int64 {
	switch e := e.(type) {
	case *ir.Const:
		return e.Int
	case *ir.Extent:
		return int64(r.extent(e.Axis))
	case *ir.Apply:
		call := &program.Expr{Fn: cmp.Or(sizeFns[e.Fn], e.Fn)}
		for _, arg := range e.Args {
			call.Args = append(call.Args, &program.Expr{Fn: program.FnConst, Int: r.integer(arg)})
		}
		return r.Eval(call)
	default:
		return 1
	}
}

var sizeFns = map[program.Fn]program.Fn{ir.FnPlus: program.FnAdd, ir.FnMinus: program.FnSub}

// blocks returns a split axis's table, and this rank's place in it.
func (r rank) blocks(block *ir.Axis) (starts []int64, at int) {
	at, _ = r.Coordinate(r.index, block.Team.Name)
	return r.Blocks[program.Split{Axis: block.Parent.Size, Dim: block.Team.Name}], at
}

func (r rank) isEven(block *ir.Axis) bool {
	starts, _ := r.blocks(block)
	for i, start := range starts {
		if start != int64(i)*starts[1] {
			return false
		}
	}
	return true
}

// isOneCall reports whether a reduce-scatter or all-gather is the vendor's own.
func (r rank) isOneCall(op *ir.Collective) bool {
	whole, own := op.In, op.Out
	if op.Kind == ir.AllGather {
		whole, own = own, whole
	}
	piece := whole.At[0].Axis
	return r.isEven(own.Buffer.Dims[0]) && (piece.Kind != ir.Piece || r.scalar(piece.Pipeline.Chunks) == 1)
}

func (r rank) teamSize(team *ir.Team) float64 {
	if team.Norm == nil {
		_, size := r.Coordinate(r.index, team.Name)
		return float64(size)
	}
	starts, at := r.blocks(team.Norm.Channels)
	width := r.groupWidth(team.Norm)
	first, last := at, at
	for starts[first]%width != 0 {
		first--
	}
	for starts[last+1]%width != 0 {
		last++
	}
	if first == last || starts[at] == starts[at+1] {
		return 0
	}
	return float64(last - first + 1)
}

func (r rank) groupWidth(norm *ir.Norm) int64 {
	return max(int64(r.extent(norm.Channels.Root())/r.scalar(norm.Count)), 1)
}

func (r rank) groups(norm *ir.Norm) float64 {
	if norm.Channels.Kind == ir.Whole {
		return r.scalar(norm.Count)
	}
	starts, at := r.blocks(norm.Channels)
	if starts[at] == starts[at+1] {
		return 0
	}
	width := r.groupWidth(norm)
	return float64((starts[at+1]-1)/width - starts[at]/width + 1)
}

// share is the part of all rows that uniform routing sends to this rank.
func (r rank) share(route *ir.Route) float64 {
	return r.extent(route.Experts) / max(r.extent(route.Experts.Root()), 1)
}

// extent gives a chunked axis its length over all chunks.
func (r rank) extent(axis *ir.Axis) float64 {
	switch axis.Kind {
	case ir.Whole:
		return float64(r.Sizes[axis.Size])
	case ir.Block:
		starts, at := r.blocks(axis)
		return float64(starts[at+1] - starts[at])
	case ir.OnRoot:
		return float64(1 - min(r.placesAfter(axis), 1))
	case ir.Below, ir.Above, ir.Top, ir.Bottom:
		return float64(r.reach(axis.Reach).rows(axis.Kind))
	case ir.Pair:
		return 2
	case ir.Members:
		return r.teamSize(axis.Team)
	case ir.RowSegments:
		length := r.elements(axis.Reduced)
		if axis.Norm != nil {
			length /= max(r.groups(axis.Norm), 1)
		}
		return max(math.Ceil(length/longestRowSegment), 1)
	case ir.ColumnSegments:
		return max(math.Ceil(r.elements(axis.Reduced)/longestColumnSegment), 1)
	case ir.Groups:
		return r.groups(axis.Norm)
	case ir.Edges:
		if axis.Norm.Team.Norm == nil {
			return r.groups(axis.Norm)
		}
		return 2 * min(r.teamSize(axis.Norm.Team), 1)
	case ir.Inbox:
		chunks := 1.0
		if axis.Pipeline != nil {
			chunks = r.scalar(axis.Pipeline.Chunks)
		}
		if chunks == 1 && r.isEven(axis.Block) {
			return 0
		}
		return (r.teamSize(axis.Block.Team) - 1) * math.Ceil(r.extent(axis.Block)/chunks)
	case ir.Round, ir.RoundOutbox, ir.RoundInbox:
		return r.roundExtent(axis)
	case ir.Counters:
		return r.scalar(axis.Route.Chunks)*r.extent(axis.Route.Experts.Root()) + 2
	case ir.Starts:
		return r.scalar(axis.Route.Chunks)*(r.extent(axis.Route.Experts.Root())+r.extent(axis.Route.Experts)) + 2
	case ir.Sent:
		return r.extent(axis.Route.Tokens) * r.extent(axis.Route.Slots)
	case ir.Received:
		return r.extent(axis.Route.Tokens.Root()) * r.extent(axis.Route.Slots) * r.share(axis.Route)
	default:
		return r.extent(axis.Parent)
	}
}

func (r rank) elements(axes []*ir.Axis) float64 {
	n := 1.0
	for _, axis := range axes {
		n *= r.extent(axis)
	}
	return n
}

func (r rank) bytes(buffer *ir.Buffer) float64 {
	return r.elements(buffer.Dims) * float64(ir.ElementBytes(buffer.DType))
}

// wireBytes is what this rank sends to others for op, by the ring algorithms.
func (r rank) wireBytes(op ir.Op) float64 {
	switch op := op.(type) {
	case *ir.Transfer:
		return r.transferBytes(op)
	case *ir.Collective:
		size, in := r.teamSize(op.Team), r.bytes(op.In.Buffer)
		switch op.Kind {
		case ir.Broadcast, ir.Scatter, ir.Gather, ir.ReduceToRoot:
			return r.rootedBytes(op)
		case ir.AllReduce:
			return 2 * (size - 1) / size * in
		case ir.ReduceScatter:
			return in - r.bytes(op.Out.Buffer)
		default:
			return max(size-1, 0) * in
		}
	case *ir.Halo:
		return r.haloBytes(op)
	case *ir.Exchange:
		row := r.elements(op.In.Buffer.Dims[1:]) * float64(op.In.DType().Bytes())
		staying := r.extent(op.Route.Sent) * r.share(op.Route)
		return (r.extent(op.In.Buffer.Dims[0]) - staying) * row
	default:
		return 0
	}
}

func (r rank) memory(plan *ir.Plan) Memory {
	var m Memory
	for _, argument := range plan.Arguments {
		switch {
		case argument.Role == ir.Input:
			m.Inputs += r.bytes(argument)
		case argument.Twin != nil:
			m.Outputs += max(r.bytes(argument)-r.bytes(argument.Twin), 0)
		default:
			m.Outputs += r.bytes(argument)
		}
	}
	for _, slot := range plan.Slots {
		largest := r.bytes(slices.MaxFunc(slot.Buffers, func(a, b *ir.Buffer) int { return cmp.Compare(r.bytes(a), r.bytes(b)) }))
		if slot.Route != nil {
			largest *= routeHeadroom
		}
		m.Workspace += math.Ceil(largest)
	}
	m.Total = m.Inputs + m.Outputs + m.Workspace
	return m
}
