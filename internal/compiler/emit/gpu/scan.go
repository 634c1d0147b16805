package gpu

import (
	"fmt"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

func (e *emitter) scanTotals(op *ir.ScanTotals) string {
	call := e.scanLines(op.ScanLines)
	call["Totals"], call["Own"] = e.address(op.Totals), ""
	if op.Own != nil {
		call["Own"] = e.address(op.Own)
	}
	return e.render("op.scan_totals", call)
}

func (e *emitter) scan(op *ir.Scan) string {
	carries := e.address(op.Totals)
	if op.Ranks != nil {
		carries += fmt.Sprintf(", %s, %s.rank", e.address(op.Ranks), teamName(op.Ranks.At[0].Axis.Team))
	}
	call := e.scanLines(op.ScanLines)
	call["Exclusive"], call["Wide"], call["Carries"], call["Out"] = op.Exclusive, e.cppType(op.Totals.DType()), carries, e.address(op.Out)
	return e.render("op.scan", call)
}

// scanLines prints what both passes are told, and asks for the kernels of that layout.
func (e *emitter) scanLines(s ir.ScanLines) fields {
	e.use("kernels", "packs", "convert", "row reduction", "segments", "scan")
	axes := s.In.Axes()
	outer, length, inner := e.extents(axes[:s.Along]), e.extent(axes[s.Along]), axes[s.Along+1:]
	segments := e.extent(s.Totals.At[len(axes)-1].Axis)
	call := fields{"Op": e.reduction(s.Kind), "In": e.address(s.In)}
	if len(inner) == 0 {
		e.use("scan rows", "accumulator")
		call["Lines"] = fmt.Sprintf("AlongRows{%s, %s, %s}", outer, length, segments)
	} else {
		e.use("scan columns")
		call["Lines"] = fmt.Sprintf("AlongColumns{%s, %s, %s, %s}", outer, length, e.extents(inner), segments)
	}
	return call
}
