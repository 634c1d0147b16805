package report

import (
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/runtime/result"
)

// metric is what a chart's vertical axis shows.
type metric struct {
	name   string
	format func(float64) string
	// work is the rate of a call that takes 1 µs. It is nil for time itself.
	work func(*result.Point) float64
}

var (
	latency       = metric{"latency", formatTime, nil}
	algorithmRate = metric{"algorithm bandwidth", formatBandwidth, func(p *result.Point) float64 { return float64(p.Bytes) / 1e3 }}
	wireRate      = metric{"wire bandwidth", formatBandwidth, func(p *result.Point) float64 { return float64(p.WireBytes) / 1e3 }}
	computeRate   = metric{"matmul rate", formatFLOPS, func(p *result.Point) float64 { return float64(p.FLOPs) * 1e6 }}
)

// of returns the figure at the median time, and its range between the least time and the 99th percentile.
func (m metric) of(p *result.Point) (middle, low, high float64) {
	if m.work == nil {
		return p.Median(), p.Min(), p.P99()
	}
	work := m.work(p)
	return work / p.Median(), work / p.P99(), work / p.Min()
}

// metrics lists the charts of a group of series, the main one first.
func metrics(all []*series) []metric {
	collective := all[0].run.Collective
	if collective == "" {
		// A recipe's size may be mostly weights, so its algorithm bandwidth says little.
		return []metric{latency, wireRate, computeRate}
	}
	for _, s := range all {
		if slices.ContainsFunc(s.points, func(p *result.Point) bool { return result.BusFactor(collective, p.Ranks) > 0 }) {
			bus := func(p *result.Point) float64 { return algorithmRate.work(p) * result.BusFactor(collective, p.Ranks) }
			return []metric{{"bus bandwidth", formatBandwidth, bus}, latency}
		}
	}
	return []metric{algorithmRate, latency}
}

// charts draws curves for each axis that the section's runs sweep, and bars for the runs that fit none.
func (s *section) charts(width float64) []*drawing {
	var axes []axis
	for _, r := range s.Runs {
		if along := r.axis(); along != "" && !slices.Contains(axes, along) {
			axes = append(axes, along)
		}
	}
	curves := map[axis][]*series{}
	var unswept []*run
	for _, r := range s.Runs {
		points, along := r.timed(), r.axis()
		if along == "" {
			// A lone point belongs on the curves of the runs beside it.
			if i := slices.IndexFunc(axes, func(a axis) bool { return a.spread(points) == 1 }); i >= 0 {
				along = axes[i]
			}
		}
		if along != "" {
			curves[along] = append(curves[along], r.split(along, points)...)
		} else if len(points) > 0 {
			unswept = append(unswept, r)
		}
	}
	var charts []*drawing
	for _, along := range axes {
		groups := batches(curves[along])
		for i, group := range groups {
			for _, m := range metrics(group) {
				title := fmt.Sprintf("%s: %s against %s%s", clip(s.Title, 250), m.name, along, part(i, len(groups)))
				if chart := plot(title, width, along, m, group); chart != nil {
					charts = append(charts, chart)
				}
			}
		}
	}
	return append(charts, pointBars(clip(s.Title, 250), width, unswept)...)
}

func part(i, parts int) string { return only(parts > 1, fmt.Sprintf(" (%d of %d)", i+1, parts)) }

// pointBars draws the time of each point. Points of the same name are neighbours.
func pointBars(subject string, width float64, runs []*run) []*drawing {
	var names []string
	byName := map[string][]bar{}
	for i, r := range runs {
		for _, p := range r.timed() {
			if byName[p.Name] == nil {
				names = append(names, p.Name)
			}
			text := r.label([]*result.Point{p}, p.Name, only(len(runs) > 1, r.Source))
			byName[p.Name] = append(byName[p.Name], bar{text, colour(i), p.Median(), p.Min(), p.P99()})
		}
	}
	var bars []bar
	for _, name := range names {
		bars = append(bars, byName[name]...)
	}
	const barsPerChart = 24
	groups := slices.Collect(slices.Chunk(bars, barsPerChart))
	var charts []*drawing
	for i, group := range groups {
		d := newDrawing("points", subject+": latency"+part(i, len(groups)), width, runs...)
		d.bars(group)
		d.paragraph("note", margin, "Median; the whisker runs from min to p99.")
		charts = append(charts, d.finish())
	}
	return charts
}

// bar is a time, with a whisker if low and high differ.
type bar struct {
	text, class   string
	us, low, high float64
}

// bars adds bars on one linear scale, each below its text, which thus has the whole width.
func (d *drawing) bars(bars []bar) {
	const thickness, figureWidth = 12, 72
	longest := 1e-9
	for _, b := range bars {
		longest = max(longest, b.us, b.high)
	}
	length := func(us float64) float64 { return max(us, 0) / longest * (d.Width - 2*margin - figureWidth) }
	for _, b := range bars {
		d.paragraph("", margin, b.text)
		middle := d.Height + 1 + thickness/2
		d.path("solid "+b.class, rectangle(margin, d.Height+1, max(length(b.us), 1), thickness), b.text+": "+formatTime(b.us))
		if b.high > b.low {
			low, high := margin+length(b.low), margin+length(b.high)
			d.path("whisker", segment(low, middle, high, middle)+segment(low, middle-4, low, middle+4)+segment(high, middle-4, high, middle+4), "")
		}
		d.text("", margin+length(max(b.us, b.high))+6, middle+4.5, formatTime(b.us))
		d.Height += thickness + 7
	}
}
