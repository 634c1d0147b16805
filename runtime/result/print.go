package result

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Printer prints a benchmark as its points finish. Each point joins File.Points before End is called.
// For a plain collective, an out-of-place point comes just before its in-place twin.
// After End, a Printer can Begin another file.
type Printer interface {
	Begin(*File) error
	Point(*File, *Point) error
	End(*File) error
}

// Formats lists what NewPrinter accepts.
var Formats = []string{"table", "csv", "go", "json"}

// NewPrinter returns the printer of one of the Formats.
func NewPrinter(format string, w io.Writer) (Printer, error) {
	switch format {
	case "table":
		return &tablePrinter{w: w}, nil
	case "csv":
		return &csvPrinter{w: csv.NewWriter(w)}, nil
	case "go":
		return goPrinter{w}, nil
	case "json":
		return jsonPrinter{w}, nil
	}
	return nil, fmt.Errorf("unknown format %q; choose one of %s", format, strings.Join(Formats, ", "))
}

// Print prints a finished benchmark.
func (f *File) Print(printer Printer) error {
	if err := printer.Begin(f); err != nil {
		return err
	}
	for i := range f.Points {
		if err := printer.Point(f, &f.Points[i]); err != nil {
			return err
		}
	}
	return printer.End(f)
}

// layout is a table's text. It cannot fail, which leaves tablePrinter the only one to see a write error.
type layout interface {
	begin(out io.Writer, f *File)
	point(out io.Writer, f *File, p *Point)
	end(out io.Writer, f *File)
}

type tablePrinter struct {
	w      io.Writer
	layout layout
	text   bytes.Buffer // whole lines, so that a launcher does not split one
}

func (t *tablePrinter) Begin(f *File) error {
	t.layout = &recipeTable{}
	if f.Collective != "" {
		t.layout = &collectiveTable{}
	}
	t.layout.begin(&t.text, f)
	return t.flush()
}

func (t *tablePrinter) Point(f *File, p *Point) error {
	t.layout.point(&t.text, f, p)
	return t.flush()
}

func (t *tablePrinter) End(f *File) error {
	t.layout.end(&t.text, f)
	return t.flush()
}

func (t *tablePrinter) flush() error {
	_, err := t.text.WriteTo(t.w)
	return err
}

type jsonPrinter struct{ w io.Writer }

func (jsonPrinter) Begin(*File) error         { return nil }
func (jsonPrinter) Point(*File, *Point) error { return nil }
func (p jsonPrinter) End(f *File) error       { return f.Write(p.w) }

// OneLine keeps a user's text from starting a line or steering a terminal.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

// oneWord keeps a user's text within a column that spaces delimit.
func oneWord(text string) string { return strings.Join(strings.Fields(OneLine(text)), "_") }
