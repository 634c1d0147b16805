package harness

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/extent"
	resultfile "github.com/cclgen/cclgen/runtime/result"
)

// work is empty for a kernel that the compiler did not make.
func (j *job) work() (work extent.Work) {
	_ = json.Unmarshal(j.manifest.Work, &work) // the manifest was valid JSON
	return work
}

// cost returns the bytes that the busiest rank sends in a call, and the FLOPs of all ranks' matmuls.
func (j *job) cost(traffic []resultfile.Traffic) (wireBytes, flops int64, err error) {
	counted := extent.Traffic{}
	for _, t := range traffic {
		counted[t.Step] = t.Rows
	}
	for id, step := range j.manifest.Program.Values {
		if step.Op != program.OpDispatch {
			continue
		}
		tokens, err := j.cases[0].oracle().TokenTraffic(context.Background(), program.ValueID(id))
		if err != nil {
			return 0, 0, fmt.Errorf("counting the tokens of step %s: %w", step.Name, err)
		}
		counted[extent.TokensOf(step.Name)] = byRank(tokens, j.binding, step.Type.Layout.Rows.Dim)
	}
	wireBytes, flops = j.work().Total(j.binding, counted)
	return wireBytes, flops, nil
}
