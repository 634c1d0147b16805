package result

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/cclgen/cclgen/internal/base/units"
)

// recipeTable is the table of a recipe that is no plain collective. Its rows have fixed widths, because
// each is printed before the next is known.
type recipeTable struct{ header string }

const (
	figureColumns = "%12s %12s %12s %11s %10s  %s\n"
	presetWidth   = 22
	settingWidth  = 6
	noFigure      = "-"
)

func (t *recipeTable) begin(out io.Writer, f *File) { printSource(out, f) }

func (t *recipeTable) point(out io.Writer, f *File, p *Point) {
	var header, row string
	for _, s := range f.settings(p, p.Chunks) {
		width := max(settingWidth, len(s.key)+2)
		switch s.key {
		case "preset":
			width = -presetWidth
		case "bytes":
			width = 12
		}
		header += fmt.Sprintf("%*s ", width, OneLine(s.key))
		row += fmt.Sprintf("%*s ", width, OneLine(s.value))
	}
	if header != t.header {
		t.header = header
		fmt.Fprintf(out, "\n%s"+figureColumns, header, "min (us)", "median (us)", "p99 (us)", "on the wire", "GFLOP/s", "verdict")
	}
	least, median, p99, flops, verdict := noFigure, noFigure, noFigure, noFigure, p.Verdict
	if len(p.Samples) > 0 {
		least, median, p99 = fit(p.Min(), 12), fit(p.Median(), 12), fit(p.P99(), 12)
	}
	if rate := p.FLOPSPerSecond(); rate > 0 {
		flops = fit(rate/1e9, 10)
	}
	if p.Wrong > 0 {
		verdict += fmt.Sprintf(" (%d wrong)", p.Wrong)
	}
	fmt.Fprintf(out, "%s"+figureColumns, row, least, median, p99, units.Bytes(float64(p.WireBytes)), flops, verdict)
}

func (t *recipeTable) end(out io.Writer, f *File) {
	var steps, overlap, traffic, chunks [][]string
	for i := range f.Points {
		p := &f.Points[i]
		steps = append(steps, stepRows(p)...)
		if share, ok := p.Profile.Hidden(); ok {
			overlap = append(overlap, []string{p.Name,
				micros(p.Profile.CommunicationUS), micros(p.Profile.ComputeUS), micros(p.Profile.TogetherUS), percent(share)})
		}
		for _, routed := range p.Traffic {
			if received := routed.Received(); len(received) > 0 {
				traffic = append(traffic, []string{p.Name, routed.Step, routed.Routing,
					fmt.Sprint(slices.Min(received)), fmt.Sprint(slices.Max(received)), fmt.Sprintf("%.2f", routed.Imbalance())})
			}
		}
	}
	for _, choice := range f.BestChunks() {
		row := []string{choice.Configuration, "-", "-", choice.Finding}
		if choice.Best != nil {
			row[1], row[2] = fmt.Sprint(choice.Best.Chunks), micros(choice.Best.Median())
		}
		chunks = append(chunks, row)
	}
	printSection(out, "Time per step, each with nothing beside it", []string{"point", "step", "stream", "time (us)", "share"}, steps)
	printSection(out, "Overlap", []string{"point", "communication alone (us)", "compute alone (us)", "together (us)", "hidden"}, overlap)
	printSection(out, "MoE traffic, in rows that a rank receives", []string{"point", "step", "routing", "fewest", "most", "imbalance"}, traffic)
	printSection(out, "Best chunks", []string{"point", "chunks", "median (us)", "gain"}, chunks)
	if !f.Complete {
		fmt.Fprintf(out, "\n%s\n", endedEarly)
	}
}

func stepRows(p *Point) (rows [][]string) {
	if p.Profile == nil {
		return nil
	}
	total, name := 0.0, p.Name
	for _, step := range p.Profile.Steps {
		total += step.US
	}
	for _, step := range p.Profile.Steps {
		rows = append(rows, []string{name, step.Name, step.Stream, fmt.Sprintf("%9s", micros(step.US)), percent(ratio(step.US, total))})
		name = ""
	}
	return rows
}

func micros(us float64) string     { return fmt.Sprintf("%.2f", us) }
func percent(share float64) string { return fmt.Sprintf("%3.0f%%", 100*share) }

func printSection(out io.Writer, title string, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(out, "\n%s\n", title)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		for i := range row {
			row[i] = OneLine(row[i])
		}
		fmt.Fprintf(table, "  %s\n", strings.Join(row, "\t"))
	}
	_ = table.Flush() // out is a buffer
}
