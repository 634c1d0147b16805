package harness

import (
	"context"
	"fmt"

	"github.com/cclgen/cclgen/internal/program"
	resultfile "github.com/cclgen/cclgen/runtime/result"
)

// traffic counts the rows that each dispatch sends from rank to rank. It needs the inputs, but no call.
func (j *job) traffic() ([]resultfile.Traffic, error) {
	var all []resultfile.Traffic
	for id, step := range j.manifest.Program.Values {
		if step.Op != program.OpDispatch {
			continue
		}
		counts, err := j.cases[0].oracle().Traffic(context.Background(), program.ValueID(id))
		if err != nil {
			return nil, fmt.Errorf("counting the rows of step %s: %w", step.Name, err)
		}
		all = append(all, resultfile.Traffic{
			Step: step.Name, Routing: j.routingOf(step), Rows: byRank(counts, j.binding, step.Type.Layout.Rows.Dim),
		})
	}
	return all, nil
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
