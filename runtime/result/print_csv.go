package result

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// csvPrinter prints a row for each point. Its columns are the same for every recipe.
type csvPrinter struct {
	w      *csv.Writer
	headed bool
}

var csvHeader = []string{
	"recipe", "backend", "device", "point", "ranks", "preset", "sizes", "chunks", "in_place", "bytes", "count", "type", "op", "root",
	"samples", "min_us", "median_us", "p99_us", "mean_us", "algbw_gb_s", "busbw_gb_s", "wire_bytes", "flop_s",
	"communication_us", "compute_us", "together_us", "hidden", "imbalance", "wrong", "verdict",
}

func (c *csvPrinter) Begin(*File) error {
	if c.headed {
		return nil
	}
	c.headed = true
	return c.w.WriteAll([][]string{csvHeader})
}

func (c *csvPrinter) Point(f *File, p *Point) error {
	var sizes []string
	for name := range p.Sizes {
		sizes = append(sizes, name)
	}
	slices.Sort(sizes)
	for i, name := range sizes {
		sizes[i] = fmt.Sprintf("%s=%d", name, p.Sizes[name])
	}
	imbalance := 0.0
	for _, traffic := range p.Traffic {
		imbalance = max(imbalance, traffic.Imbalance())
	}
	var profile Profile
	if p.Profile != nil {
		profile = *p.Profile
	}
	hidden, overlaps := profile.Hidden()
	timed, profiled := len(p.Samples) > 0, p.Profile != nil
	return c.w.WriteAll([][]string{{
		textCell(f.Recipe), textCell(f.Provenance.Backend), textCell(f.Provenance.Device), textCell(p.Name),
		strconv.Itoa(p.Ranks), textCell(p.Preset), textCell(strings.Join(sizes, " ")), integerCell(p.Chunks, p.Chunks != 0),
		strconv.FormatBool(p.InPlace), integerCell(p.Bytes, true), integerCell(p.Count, f.Collective != ""),
		textCell(p.Type), textCell(p.Op), integerCell(int64(p.root()), p.root() != noRoot),
		strconv.Itoa(len(p.Samples)), figureCell(p.Min(), timed), figureCell(p.Median(), timed), figureCell(p.P99(), timed),
		figureCell(p.Mean(), timed), figureCell(p.AlgBW(), timed), figureCell(p.BusBW(f.Collective), timed),
		integerCell(p.WireBytes, true), figureCell(p.FLOPSPerSecond(), timed && p.FLOPs > 0),
		figureCell(profile.CommunicationUS, profiled), figureCell(profile.ComputeUS, profiled), figureCell(profile.TogetherUS, profiled),
		figureCell(hidden, overlaps), figureCell(imbalance, len(p.Traffic) > 0),
		integerCell(p.Wrong, p.Verdict != Unchecked), textCell(p.Verdict),
	}})
}

func (c *csvPrinter) End(*File) error { return nil }

// textCell puts an apostrophe before what a spreadsheet would run as a formula. That holds after a
// semicolon too, where some locales start a new cell.
func textCell(text string) string {
	parts := strings.Split(OneLine(text), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(strings.TrimSpace(part), `" `), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

func integerCell(value int64, present bool) string {
	if !present {
		return ""
	}
	return strconv.FormatInt(value, 10)
}

func figureCell(value float64, present bool) string {
	if !present {
		return ""
	}
	return strconv.FormatFloat(value, 'g', 9, 64)
}
