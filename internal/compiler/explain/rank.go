package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/cost"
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

// cost holds the formulas that benchmarks share.
func (r rank) cost() cost.Rank { return cost.Rank{Binding: r.Binding, Index: r.index} }

// wireBytes is what this rank sends to others for op.
func (r rank) wireBytes(op ir.Op) float64 { return r.cost().Sends(ir.Sends(op)) }

func (r rank) scalar(e ir.Expr) float64 { return float64(r.integer(e)) }

// integer evaluates an expression over sizes.
func (r rank) integer(e ir.Expr) int64 { return r.Eval(ir.SizeExpr(e)) }

// blocks returns a split axis's table, and this rank's place in it.
func (r rank) blocks(block *ir.Axis) (starts []int64, at int) {
	at, _ = r.Coordinate(r.index, block.Team.Name)
	return r.Blocks[block.Split()], at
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
	return float64(r.cost().Sharers(team.Norm.Data()))
}

func (r rank) groups(norm *ir.Norm) float64 { return float64(r.cost().Groups(norm.Data())) }

// extent gives a chunked axis its length over all chunks.
func (r rank) extent(axis *ir.Axis) float64 {
	switch axis.Kind {
	case ir.Whole:
		return float64(r.Sizes[axis.Size])
	case ir.Block:
		starts, at := r.blocks(axis)
		return float64(starts[at+1] - starts[at])
	case ir.OnRoot:
		return float64(1 - min(r.cost().PlacesAfter(program.Place{Dim: axis.Team.Name, At: ir.SizeExpr(axis.At)}), 1))
	case ir.Below, ir.Above, ir.Top, ir.Bottom:
		below, above, top, bottom := r.cost().Halo(axis.Reach.Data()).Rows()
		return float64(map[ir.AxisKind]int64{ir.Below: below, ir.Above: above, ir.Top: top, ir.Bottom: bottom}[axis.Kind])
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
		return float64(r.cost().Edges(axis.Norm.Data()))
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
		return r.scalar(axis.Route.Chunks)*(r.extent(axis.Route.Experts.Root())+r.extent(axis.Route.Ranks)) + 2
	case ir.Starts:
		experts, ranks := r.extent(axis.Route.Experts.Root()), r.extent(axis.Route.Ranks)
		return r.scalar(axis.Route.Chunks)*(2*experts+2*ranks+3*ranks*r.extent(axis.Route.Experts)) + 1
	case ir.Parcels:
		return r.extent(axis.Route.Tokens) * min(r.extent(axis.Route.Slots), r.extent(axis.Route.Ranks))
	case ir.Delivered:
		return r.cost().Parcels(axis.Route.Data()).Received
	case ir.Foreign:
		rows := r.cost().Rows(axis.Route.Data())
		return rows.Received - rows.Staying
	case ir.Sent:
		return r.cost().Rows(axis.Route.Data()).Sent
	case ir.Received:
		return r.cost().Rows(axis.Route.Data()).Received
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
