package gpu

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

type fields = map[string]any

// call prints the host statement that issues op.
func (e *emitter) call(op ir.Op) string {
	switch op := op.(type) {
	case *ir.Map:
		return e.mapKernel(op)
	case *ir.Reduce:
		return e.reduceKernel(op)
	case *ir.MergeTop:
		return e.mergeTop(op)
	case *ir.TopK:
		return e.topK(op)
	case *ir.ScanTotals:
		return e.scanTotals(op)
	case *ir.Scan:
		return e.scan(op)
	case *ir.Gemm:
		return e.gemm(op)
	case *ir.Shift:
		return e.shift(op)
	case *ir.Halo:
		return e.halo(op)
	case *ir.Reinterpret:
		return e.reinterpret(op)
	case *ir.Transfer:
		return e.transfer(op)
	case *ir.CheckIDs:
		return e.checkIDs(op)
	case *ir.UploadBlocks:
		return e.uploadBlocks(op)
	case *ir.Collective:
		if op.Root != nil {
			return e.rooted(op)
		}
		return e.collective(op)
	case *ir.NumberGroups, *ir.MergeEdges, *ir.FinishNorm:
		e.use("kernels", "packs", "row reduction", "norm")
		return e.normCall(op)
	default:
		e.use("kernels", "route", "group")
		return e.routeCall(op)
	}
}

// matrix is an operand of the support code's gemm.
type matrix struct {
	Address, Pitch, BatchStride string
	KInner                      bool // consecutive elements differ in K
}

// isGrouped reports whether op is a product for each expert. Those are gathered, and issued together.
func isGrouped(op ir.Op) bool {
	_, isGemm := op.(*ir.Gemm)
	return isGemm && len(axesOfKind([]ir.Op{op}, ir.ExpertRows)) > 0
}

func (e *emitter) gemm(op *ir.Gemm) string {
	e.use("kernels", "gemm")
	e.cppType(op.A.DType())
	if isGrouped(op) {
		e.use("gemm group")
	}
	return e.render("op.gemm", fields{
		"Grouped": isGrouped(op),
		"Batch":   e.extents(op.Batch), "M": e.extents(op.M), "N": e.extents(op.N), "K": e.extents(op.K),
		"A": e.matrix(op.A, op.Batch, op.M, op.K), "B": e.matrix(op.B, op.Batch, op.N, op.K), "C": e.matrix(op.C, op.Batch, op.M, op.N),
	})
}

func (e *emitter) matrix(a *ir.Access, batch, outer, inner []*ir.Axis) matrix {
	stride := func(group []*ir.Axis, ifEmpty func() string) string {
		if len(group) == 0 {
			return ifEmpty()
		}
		return e.extents(a.Buffer.Dims[slices.Index(a.Axes(), group[len(group)-1])+1:])
	}
	m := matrix{Address: e.address(a), BatchStride: stride(batch, func() string { return "0" })}
	m.KInner = len(inner) == 0 || a.At[len(a.At)-1].Axis == inner[len(inner)-1]
	if m.KInner {
		m.Pitch = stride(outer, func() string { return e.extents(inner) })
	} else {
		m.Pitch = stride(inner, nil)
	}
	return m
}

func (e *emitter) collective(op *ir.Collective) string {
	call := fields{"Team": teamName(op.Team), "Type": elementTypes[op.In.DType()].nccl}
	e.cppType(op.In.DType())
	if op.Kind == ir.AllReduce || op.Kind == ir.Stack {
		count := product(e.extents(op.In.Axes()), words(op.In.DType()))
		call["In"], call["Out"], call["Count"] = e.address(op.In), e.address(op.Out), count
		call["Optional"] = op.Team.Norm != nil
		if op.Kind == ir.AllReduce {
			call["Op"] = e.vendorOp(op)
		}
		return e.render("op."+string(op.Kind), call)
	}

	e.use(string(op.Kind), "group")
	whole, own := op.In, op.Out
	if op.Kind == ir.AllGather {
		whole, own = own, whole
	} else {
		e.use("kernels", "packs")
		if whole.DType().IsNarrow() {
			e.use("convert")
		}
		call["Op"], call["Inbox"] = e.reduction(op.Reduce), e.address(op.Inbox)
	}
	blocks := blocksName(own.Buffer.Dims[0])
	if piece := whole.At[0].Axis; piece.Kind == ir.Piece {
		blocks += fmt.Sprintf(".chunk(%s, chunk)", chunksName(piece.Pipeline))
	}
	call["Blocks"], call["Row"] = blocks, e.extents(own.Axes()[1:])
	call["Whole"], call["Own"] = "d_"+whole.Buffer.Name, e.address(own)
	return e.render("op."+string(op.Kind), call)
}

func (e *emitter) normCall(op ir.Op) string {
	// The moments' axes are the batch, the groups and the segments.
	moments := func(norm *ir.Norm, a *ir.Access) fields {
		axes := a.Axes()
		return fields{
			"Norm": "norm_" + norm.Name, "Moments": e.address(a),
			"Batch": e.extents(axes[:len(axes)-2]), "Segments": e.extent(axes[len(axes)-1]),
		}
	}
	last := func(a *ir.Access) string { return e.extent(a.At[len(a.At)-1].Axis) }
	switch op := op.(type) {
	case *ir.MergeEdges:
		call := moments(op.Norm, op.Moments)
		call["Out"], call["Edges"] = e.address(op.Out), last(op.Out)
		return e.render("op.merge_edges", call)
	case *ir.FinishNorm:
		call := moments(op.Norm, op.Moments)
		call["Eps"], call["Mean"], call["Scale"], call["Shift"] = e.scalar(op.Eps), e.address(op.Mean), e.address(op.Scale), e.address(op.Shift)
		call["Shared"] = ""
		if op.Edges != nil {
			call["Shared"] = fmt.Sprintf("%s, %s, %s, %s", e.address(op.Edges), e.extent(op.Edges.At[0].Axis),
				e.extents(op.Edges.Buffer.Dims[1:]), last(op.Edges))
		}
		return e.render("op.finish_norm", call)
	default:
		e.use("group table")
		number := op.(*ir.NumberGroups)
		return e.render("op.number_groups", fields{"Norm": "norm_" + number.Norm.Name, "Out": e.address(number.Out)})
	}
}

// planRows is the host's part of reading the counts. It allocates, so it stands outside the marks.
func (e *emitter) planRows(op *ir.ReadCounts) string {
	return e.render("op.plan_rows", fields{
		"Route": routeName(op.Route), "Slots": e.reservations(op.Route), "IDs": plain(e.idsName(op.Step)),
	})
}

func (e *emitter) routeCall(op ir.Op) string {
	switch op := op.(type) {
	case *ir.CountRows:
		return e.render("op.count_rows", fields{
			"Route": routeName(op.Route), "IDs": e.address(op.IDs), "Counts": e.address(op.Counts), "Place": e.address(op.Place),
			"Owners": e.address(op.Owners), "Parcel": e.address(op.Parcel),
		})
	case *ir.ReadCounts:
		return e.render("op.read_counts", fields{"Route": routeName(op.Route), "Counts": e.address(op.Counts)})
	case *ir.PlaceRows:
		return e.render("op.place_rows", fields{
			"Route": routeName(op.Route), "IDs": e.address(op.IDs), "Starts": e.address(op.Starts),
			"Owners": e.address(op.Owners), "Parcel": e.address(op.Parcel),
			"Places": e.addresses(op.Place, op.Own, op.Source, op.ParcelOf, op.TokenOf),
		})
	case *ir.LabelRows:
		return e.render("op.label_rows", fields{
			"Route": routeName(op.Route), "Starts": e.address(op.Starts), "Labels": e.addresses(op.ExpertOf, op.Arrival, op.RowOf),
		})
	default:
		exchange := op.(*ir.Exchange)
		return e.render("op.exchange", fields{
			"Route": routeName(exchange.Route), "Cargo": cargoNames[exchange.Cargo()], "Chunk": chunkOf(exchange.Route),
			"In": "d_" + exchange.In.Buffer.Name, "Out": "d_" + exchange.Out.Buffer.Name,
			"Row": e.extents(exchange.In.Buffer.Dims[1:]), "Type": elementTypes[exchange.In.DType()].nccl,
		})
	}
}

var cargoNames = map[ir.AxisKind]string{ir.Sent: "kRows", ir.Parcels: "kParcels", ir.Foreign: "kHome"}

func (e *emitter) addresses(accesses ...*ir.Access) string {
	list := make([]string, len(accesses))
	for i, access := range accesses {
		list[i] = e.address(access)
	}
	return strings.Join(list, ", ")
}

// idsName returns the recipe's name for the ids of a dispatch.
func (e *emitter) idsName(step string) string {
	values := e.plan.Program.Values
	for _, value := range values {
		if value.Name == step {
			return values[value.Args[1]].Name
		}
	}
	return ""
}

func chunkOf(route *ir.Route) string {
	if route.Chunks == nil {
		return "0"
	}
	return "chunk"
}
