package gpu

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

// countedNames are the methods of a Route that give what it has counted.
var countedNames = map[ir.AxisKind]string{
	ir.Sent: "sent", ir.Received: "received", ir.Foreign: "foreign", ir.Parcels: "parcels", ir.Delivered: "delivered",
}

// extent prints the host's expression for the length of an axis.
func (e *emitter) extent(axis *ir.Axis) string {
	switch axis.Kind {
	case ir.Sent, ir.Received, ir.Foreign, ir.Parcels, ir.Delivered:
		return routeName(axis.Route) + "." + countedNames[axis.Kind] + "()"
	case ir.Slice, ir.Piece, ir.ExpertRows:
		return "range_" + axis.Name + ".size"
	case ir.Expert:
		return "1"
	}
	e.axes = appendNew(e.axes, axis)
	return "n_" + axis.Name
}

// begin prints the host's expression for where an axis starts in its parent.
func (e *emitter) begin(axis *ir.Axis) string {
	switch axis.Kind {
	case ir.Block:
		return blocksName(axis) + ".own().begin"
	case ir.Expert:
		return "expert"
	case ir.Below, ir.Above, ir.Top, ir.Bottom:
		return reachRange(axis) + ".begin"
	default:
		return "range_" + axis.Name + ".begin"
	}
}

func (e *emitter) extents(axes []*ir.Axis) string { return productOf(axes, e.extent) }

func blocksName(block *ir.Axis) string { return "blocks_" + block.Name }
func routeName(route *ir.Route) string { return "route_" + route.Name }
func teamName(team *ir.Team) string    { return "team_" + cmp.Or(team.Label, team.Name) }
func chunksName(p *ir.Pipeline) string { return "chunks_" + p.Name }

// scalar prints a number that an option gives.
func (e *emitter) scalar(value ir.Expr) string {
	switch value := value.(type) {
	case *ir.Const:
		if value.Type == program.I64 {
			return strconv.FormatInt(value.Int, 10)
		}
		return e.literal(value)
	case *ir.Extent:
		return e.extent(value.Axis)
	case *ir.Param:
		e.params = appendNew(e.params, value)
		return "p_" + value.Name
	case *ir.Fixed:
		return e.scalar(value.Value)
	case *ir.Apply:
		return e.sizeArithmetic(value)
	}
	return "1" // an option that was left out
}

var sizeOperators = map[program.Fn]string{ir.FnPlus: "+", ir.FnMinus: "-", program.FnDiv: "/"}

// sizeArithmetic prints a function of sizes. Binding them has shown that it has a value.
func (e *emitter) sizeArithmetic(a *ir.Apply) string {
	first := e.scalar(a.Args[0])
	switch a.Fn {
	case program.FnCast:
		return fmt.Sprintf("static_cast<%s>(%s)", e.cppType(a.Type), first)
	case program.FnNeg:
		return "-" + grouped(first)
	case program.FnMin:
		return fmt.Sprintf("smaller(%s, %s)", first, e.scalar(a.Args[1]))
	case program.FnMax:
		return fmt.Sprintf("larger(%s, %s)", first, e.scalar(a.Args[1]))
	}
	if constant, ok := a.Args[0].(*ir.Const); ok && a.Fn == program.FnMul {
		first = e.literal(constant) // or a product of two numbers would be an int
	}
	return grouped(first) + " " + cmp.Or(sizeOperators[a.Fn], string(a.Fn)) + " " + grouped(e.scalar(a.Args[1]))
}

// definition prints the extent of an axis that is fixed when sizes are bound.
func (e *emitter) definition(axis *ir.Axis) string {
	switch axis.Kind {
	case ir.Whole:
		if axis == e.plan.Ranks {
			return "everyone.size"
		}
		return fmt.Sprintf("sizes[%d]", slices.Index(e.plan.Sizes, axis))
	case ir.Block:
		return blocksName(axis) + ".own().size"
	case ir.Pair:
		return "2"
	case ir.Members:
		return teamName(axis.Team) + ".size"
	case ir.OnRoot:
		return fmt.Sprintf("%s.rank == %s ? 1 : 0", teamName(axis.Team), e.scalar(axis.At))
	case ir.Below, ir.Above, ir.Top, ir.Bottom:
		return reachRange(axis) + ".size"
	case ir.RowSegments, ir.ColumnSegments:
		results := productOf(axis.Kept, e.expectedExtent)
		if axis.Norm != nil {
			results = product(results, "norm_"+axis.Norm.Name+".count")
		}
		method := map[ir.AxisKind]string{ir.RowSegments: "row_segments", ir.ColumnSegments: "column_segments"}[axis.Kind]
		return fmt.Sprintf("device.%s(%s, %s)", method, results, e.reducedLength(axis))
	case ir.Groups:
		return "norm_" + axis.Norm.Name + ".count"
	case ir.Edges:
		if axis.Norm.Team.Norm == nil {
			return "norm_" + axis.Norm.Name + ".count"
		}
		return teamName(axis.Norm.Team) + ".size > 0 ? 2 : 0"
	case ir.Inbox:
		if axis.Pipeline != nil {
			return fmt.Sprintf("%s.chunk(%s, 0).inbox_rows()", blocksName(axis.Block), chunksName(axis.Pipeline))
		}
		return blocksName(axis.Block) + ".inbox_rows()"
	case ir.Round, ir.RoundOutbox, ir.RoundInbox:
		return e.roundExtent(axis)
	case ir.Counters:
		return routeName(axis.Route) + ".counters()"
	default:
		return routeName(axis.Route) + ".starts_size()"
	}
}

// expectedExtent is extent, with a guess for rows that have not been counted yet.
func (e *emitter) expectedExtent(axis *ir.Axis) string {
	if axis.Kind == ir.Sent || axis.Kind == ir.Received {
		return e.extents([]*ir.Axis{axis.Route.Tokens, axis.Route.Slots})
	}
	return e.extent(axis)
}

// reducedLength prints how many elements the segments of one result hold together, at most.
func (e *emitter) reducedLength(segments *ir.Axis) string {
	return productOf(segments.Reduced, func(axis *ir.Axis) string {
		if segments.Norm != nil && axis == segments.Norm.Channels {
			return "norm_" + segments.Norm.Name + ".widest()"
		}
		return e.expectedExtent(axis)
	})
}

// bytes prints the memory that a buffer needs.
func (e *emitter) bytes(buffer *ir.Buffer) string {
	elements := productOf(buffer.Dims, func(axis *ir.Axis) string {
		switch axis.Kind {
		case ir.Slice:
			return e.extent(axis.Parent)
		case ir.Sent:
			return e.expectedExtent(axis) // every slot of every token
		case ir.Parcels:
			return routeName(axis.Route) + ".most_parcels()"
		}
		return e.extent(axis)
	})
	return fmt.Sprintf("bytes<%s>(%s)", e.cppType(buffer.DType), elements)
}

// address prints the host's pointer to the first element of an access.
func (e *emitter) address(a *ir.Access) string {
	terms := []string{"d_" + a.Buffer.Name}
	for i, at := range a.At {
		if begin := offsetWithin(at.Axis, a.Buffer.Dims[i], e.begin); begin != "0" {
			terms = append(terms, product(begin, e.extents(a.Buffer.Dims[i+1:])))
		}
	}
	return sum(terms...)
}

// location prints where a buffer starts. For a tiled one that is the current chunk's tile.
func (e *emitter) location(buffer *ir.Buffer) string {
	switch {
	case buffer.IsView:
		return "d_" + buffer.Inside.Name
	case buffer.Inside != nil:
		return e.address(&ir.Access{Buffer: buffer.Inside, At: buffer.All().At})
	case buffer.Slot == nil:
		return fmt.Sprintf("static_cast<%s*>(tensors[%d])", e.cppType(buffer.DType), buffer.Argument)
	}
	start := fmt.Sprintf("workspace[%d].as<%s>()", buffer.Slot.Index, e.cppType(buffer.DType))
	if tile := buffer.Tile(); tile != nil {
		others := slices.DeleteFunc(slices.Clone(buffer.Dims), func(a *ir.Axis) bool { return a == tile })
		return sum(start, product(e.begin(tile), e.extents(others)))
	}
	return start
}
