package ingest

import (
	"fmt"
	"slices"
)

// rowReader puts a table's rows together. Other output lands in the middle of them, and launchers cut them anywhere.
type rowReader struct {
	*table
	open     []string // the start of a row
	stub     string   // the start of its next column, if that is no figure yet
	openLine int
	pieced   bool // from several lines, so a half may be missing from its middle
	keep     func([]measure)
	lose     func(line int, why string)
}

var ops = []string{"none", "sum", "prod", "max", "min", "avg", "mulsum"}

// take reports whether the line is part of a row.
func (r *rowReader) take(fields []string, line int) bool {
	switch {
	case r.open != nil && r.complete(fields):
	case startsRow(fields):
		r.close()
		if last := fields[len(fields)-1]; slices.Contains([]string{"-", "N", "N/"}, last) {
			r.stub = last
		}
		if r.open, r.openLine, r.pieced = r.own(fields), line, false; len(r.open) >= r.width {
			r.close()
		}
	case startsRow(r.open) && continuesRow(fields):
		if r.open, r.pieced = r.own(append(r.open, fields...)), true; len(r.open) >= r.width {
			r.open = nil // complete has refused it
			r.lose(r.openLine, "its pieces do not fit together")
		}
	case !startsRow(r.open) && len(fields) < leadColumns && !slices.ContainsFunc(fields, func(f string) bool { return !isCount(f) }):
		r.open, r.openLine = fields, line
	default:
		return false
	}
	return true
}

func continuesRow(fields []string) bool {
	return len(leadingFigures(fields)) >= min(halfColumns, len(fields))
}

// complete tries the line as the rest of the open row, which may have been cut between columns or inside one.
func (r *rowReader) complete(fields []string) bool {
	last := len(r.open) - 1
	glued := slices.Concat(r.open[:last], []string{r.open[last] + fields[0]}, fields[1:])
	if last == leadColumns-1 && slices.Contains(ops, fields[0]) {
		glued = nil // it would pass for a type, and a blank op
	} else if r.stub != "" {
		glued = slices.Concat(r.open, []string{r.stub + fields[0]}, fields[1:])
	}
	for _, row := range [][]string{glued, slices.Concat(r.open, fields)} { // if glued is long enough, the other is too long
		if !startsRow(row) {
			continue
		}
		if row = r.own(row); len(row) < r.width {
			continue
		}
		if measures, err := r.read(row); err == nil && timesFit(measures) {
			r.open, r.stub = nil, ""
			r.keep(measures)
			return true
		}
	}
	return false
}

// close ends the open row. Of one that is cut short, a whole first half still counts.
func (r *rowReader) close() {
	row := r.open
	if r.open, r.stub = nil, ""; !startsRow(row) {
		return
	}
	measures, err := r.read(row)
	switch {
	case err != nil:
		r.lose(r.openLine, err.Error())
	case len(row) >= r.width:
		r.keep(measures)
	default:
		if !r.pieced && timesFit(measures) {
			r.keep(measures)
		}
		r.lose(r.openLine, fmt.Sprintf("it has %d of its %d columns", len(row), r.width))
	}
}
