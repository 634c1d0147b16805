package gpu

import (
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

func (e *emitter) allIDChecks() []*ir.CheckIDs {
	return collect(e.plan.Ops, func(op ir.Op) *ir.CheckIDs { check, _ := op.(*ir.CheckIDs); return check })
}

func (e *emitter) checkIDs(op *ir.CheckIDs) string {
	e.use("id checks")
	return fmt.Sprintf("largest_ids.download(%d, %s, compute_stream);", slices.Index(e.allIDChecks(), op), e.address(op.Largest))
}

// idChecks describes what the host compares when a call has ended.
func (e *emitter) idChecks() []fields {
	var views []fields
	for _, op := range e.allIDChecks() {
		views = append(views, fields{"Step": e.stepOf(op), "IDs": plain(op.IDs), "Axis": plain(op.Along.Size), "Extent": e.extent(op.Along)})
	}
	return views
}
