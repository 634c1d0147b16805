package harness

import (
	"context"
	"fmt"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/cost"
	resultfile "github.com/cclgen/cclgen/runtime/result"
)

// cost returns the bytes that the busiest rank sends in a call, and the FLOPs of all ranks' matmuls.
func (j *job) cost(traffic []resultfile.Traffic) (wireBytes, flops int64, err error) {
	if j.manifest.Work == nil {
		return 0, 0, nil
	}
	counted := cost.Traffic{}
	for _, t := range traffic {
		counted[t.Step] = t.Rows
	}
	for id, step := range j.manifest.Program.Values {
		if step.Op != program.OpDispatch {
			continue
		}
		parcels, err := j.cases[0].oracle().Parcels(context.Background(), program.ValueID(id))
		if err != nil {
			return 0, 0, fmt.Errorf("counting the tokens of step %s: %w", step.Name, err)
		}
		counted[cost.ParcelsOf(step.Name)] = byRank(parcels, j.binding, step.Type.Layout.Rows.Dim)
	}
	wireBytes, flops = cost.Of(j.manifest.Work, j.binding, counted)
	return wireBytes, flops, nil
}
