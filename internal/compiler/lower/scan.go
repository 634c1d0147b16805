package lower

import (
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

// scan reads x where it lies, twice: for the totals of segments, and then for the prefixes.
func (l *lowering) scan(value *program.Value) *ir.Buffer {
	x, _ := l.operand(value, 0)
	x = l.arrange(x, x.Name, x.DType, receivedFirst(x.Dims))
	axis := l.named(spaceOf(x.Dims), []string{value.Axis})[0]
	along, lines := slices.Index(x.Dims, axis), without(x.Dims, axis)

	segments := ir.Axis{Name: value.Name + "_segments", Kind: ir.ColumnSegments, Kept: lines, Reduced: []*ir.Axis{axis}}
	if along == len(lines) {
		segments.Kind = ir.RowSegments
	}
	wide := runningType(value)
	totals := l.plan.NewBuffer(value.Name+"_totals", wide, slices.Concat(lines, []*ir.Axis{l.plan.NewAxis(segments)})...)
	shared := ir.ScanLines{Kind: value.Reduce, In: x.All(), Along: along, Totals: totals.All()}

	out := l.plan.NewBuffer(value.Name, value.Natural, slices.Clone(x.Dims)...)
	first, second := &ir.ScanTotals{ScanLines: shared}, &ir.Scan{ScanLines: shared, Exclusive: value.Exclusive, Out: out.All()}
	l.add(first)
	if axis.Kind == ir.Block {
		own := l.plan.NewBuffer(value.Name+"_own_total", wide, slices.Clone(lines)...)
		first.Own = own.All()
		second.Ranks = l.stack(value.Name+"_all_totals", axis.Team, own, nil).All()
	}
	l.add(second)
	return out
}

// runningType is the dtype of a scan's running total. Float sums and products run in f64, so each
// result is rounded once however long the line is.
func runningType(value *program.Value) program.DType {
	switch {
	case value.Natural.IsFloat() && (value.Reduce == program.Sum || value.Reduce == program.Prod):
		return program.F64
	case value.Natural.IsNarrow():
		return program.F32
	default:
		return value.Natural
	}
}
