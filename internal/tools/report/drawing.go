package report

import (
	"fmt"
	"slices"
)

// Widths and spacings, in pixels. A column's chart stays legible when a phone shrinks it.
const (
	columnChart = 460.0
	wideChart   = 760.0
	margin      = 12.0
	lineHeight  = 17.0
)

// drawing is an SVG picture, which grows downwards. Its colours come from its elements' classes.
type drawing struct {
	Kind          string
	Title         string
	Width, Height float64
	Shapes        []shape
	Labels        []label
}

// shape is a path, with the text that a pointer over it shows.
type shape struct{ Class, Path, Tip string }

type label struct {
	Class, Text string
	X, Y        float64
}

// newDrawing starts with the title and every backend, so that no chart can be copied without them.
func newDrawing(kind, title string, width float64, runs ...*run) *drawing {
	d := &drawing{Kind: kind, Title: title, Width: width, Height: margin - 2}
	const boldWidening = 1.2
	for _, line := range wrap(printable(title), (width-2*margin)/boldWidening, 2) {
		d.Height += lineHeight + 1
		d.text("title", margin, d.Height-4, line)
	}
	var machines []string
	for _, r := range runs {
		if !slices.Contains(machines, r.machine()) {
			machines = append(machines, r.machine())
			d.paragraph("backend"+only(r.OnCPU(), " cpu"), margin, r.machine())
		}
	}
	d.Height += 10
	return d
}

func (d *drawing) path(class, path, tip string) {
	d.Shapes = append(d.Shapes, shape{class, path, tip})
}

func (d *drawing) text(class string, x, y float64, text string) {
	d.Labels = append(d.Labels, label{class, text, x, y})
}

// paragraph adds a line or two of text at the bottom.
func (d *drawing) paragraph(class string, x float64, text string) {
	for _, line := range wrap(printable(text), d.Width-margin-x, 2) {
		d.Height += lineHeight
		d.text(class, x, d.Height-4, line)
	}
}

func (d *drawing) finish() *drawing {
	d.Height += margin
	return d
}

func position(x, y float64) string { return coordinate(x) + " " + coordinate(y) }

func segment(x0, y0, x1, y1 float64) string { return "M" + position(x0, y0) + "L" + position(x1, y1) }

// rectangle rounds its corners' places, not its size, so that neighbours meet.
func rectangle(x, y, width, height float64) string {
	return fmt.Sprintf("M%sH%sV%sH%sz", position(x, y), coordinate(x+width), coordinate(y+height), coordinate(x))
}

// Series differ in marker as well as in colour.
const colours = 7

var markers = [...]string{
	"m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0", "m-3-3h6v6h-6z", "m0-4l3.8 7h-7.6z", "m0-4l4 4-4 4-4-4z", "m0 4l3.8-7h-7.6z",
}

const crossMarker = "m-5-5l10 10m0-10l-10 10"

func colour(style int) string { return fmt.Sprintf("c%d", style%colours) }
