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

// cost returns the rows that each dispatch sends from rank to rank, the bytes that the busiest rank sends in a call,
// and the FLOPs of all ranks' matmuls. It needs the inputs, but no call.
func (j *job) cost() (traffic []resultfile.Traffic, wireBytes, flops int64, err error) {
	counted := extent.Traffic{}
	for id, step := range j.manifest.Program.Values {
		if step.Op != program.OpDispatch {
			continue
		}
		rows, err := j.cases[0].oracle().Traffic(context.Background(), program.ValueID(id))
		if err != nil {
			return nil, 0, 0, fmt.Errorf("counting the rows of step %s: %w", step.Name, err)
		}
		tokens, err := j.cases[0].oracle().TokenTraffic(context.Background(), program.ValueID(id))
		if err != nil {
			return nil, 0, 0, fmt.Errorf("counting the tokens of step %s: %w", step.Name, err)
		}
		dim := step.Type.Layout.Rows.Dim
		counted[step.Name], counted[extent.TokensOf(step.Name)] = byRank(rows, j.binding, dim), byRank(tokens, j.binding, dim)
		traffic = append(traffic, resultfile.Traffic{Step: step.Name, Routing: j.routingOf(step), Rows: counted[step.Name]})
	}
	wireBytes, flops = j.work().Total(j.binding, counted)
	return traffic, wireBytes, flops, nil
}

// routingOf says where a dispatch's ids come from.
func (j *job) routingOf(dispatch program.Value) string {
	p := j.manifest.Program
	switch origin := p.Values[p.Origin(dispatch.Args[1])]; {
	case origin.Op != program.OpInput:
	case j.routing.path != "", j.inputs != nil:
		return "file"
	case j.routing.skew != "":
		return j.routing.skew
	case origin.Fill.Kind == program.FillIDs:
		return origin.Fill.Skew
	}
	return "computed"
}

// byRank repeats counts between positions along a mesh dimension for every team of that dimension.
func byRank(counts [][]int64, b *program.Binding, dim string) [][]int64 {
	stride := 1
	for i := len(b.Mesh) - 1; b.Mesh[i].Name != dim; i-- {
		stride *= b.Mesh[i].Extent
	}
	rows := make([][]int64, b.Ranks)
	for from := range rows {
		rows[from] = make([]int64, b.Ranks)
		position, _ := b.Coordinate(from, dim)
		for to, n := range counts[position] {
			rows[from][from+(to-position)*stride] = n
		}
	}
	return rows
}
