// Package diag collects and renders the errors of a recipe.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/cclgen/cclgen/internal/program"
)

const (
	maxShown  = 20  // errors in one report
	lineWidth = 140 // characters of a source line
	textWidth = 600 // characters of a cause or a fix
)

// Error is one fault at one place.
type Error struct {
	File  string
	Pos   program.Pos
	Cause string
	Hint  string // how to fix it
	Line  string // the source line at Pos
}

// Fix says how to mend the fault.
func (e *Error) Fix(format string, args ...any) { e.Hint = fmt.Sprintf(format, args...) }

// Error renders the place and cause, the source line with a caret, and the fix.
func (e *Error) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s:%d:%d: %s", e.File, e.Pos.Line, e.Pos.Column, clip(e.Cause))
	if strings.TrimSpace(e.Line) != "" {
		line, caret := excerpt(e.Line, e.Pos.Column)
		fmt.Fprintf(&b, "\n    %s\n    %s^", line, strings.Repeat(" ", caret))
	}
	if e.Hint != "" {
		fmt.Fprintf(&b, "\n  fix: %s", clip(e.Hint))
	}
	return b.String()
}

// printable keeps a recipe's text from driving the terminal, one character for one.
func printable(text string) []rune {
	runes := []rune(text)
	for i, r := range runes {
		if r == '\t' {
			runes[i] = ' '
		} else if !unicode.IsPrint(r) {
			runes[i] = '?'
		}
	}
	return runes
}

func clip(text string) string {
	runes := printable(text)
	if len(runes) > textWidth {
		return string(runes[:textWidth]) + "..."
	}
	return string(runes)
}

// excerpt returns the part of a line around a column, and the column's offset in that part.
func excerpt(line string, column int) (string, int) {
	runes := printable(line)
	caret := min(max(column-1, 0), len(runes))
	start := max(0, min(caret-lineWidth/2, len(runes)-lineWidth))
	end := min(len(runes), start+lineWidth)
	text := strings.TrimRight(string(runes[start:end]), " ")
	if end < len(runes) {
		text += "..."
	}
	if start > 0 {
		return "..." + text, caret - start + len("...")
	}
	return text, caret
}

// List is the errors of one recipe, in source order.
type List []*Error

// Error renders the errors, up to a screenful or two.
func (l List) Error() string {
	var parts []string
	for _, e := range l[:min(len(l), maxShown)] {
		parts = append(parts, e.Error())
	}
	if len(l) > maxShown {
		parts = append(parts, fmt.Sprintf("and %d more", len(l)-maxShown))
	}
	return strings.Join(parts, "\n")
}

// Reporter collects the errors of one file.
type Reporter struct {
	file   string
	lines  []string
	errors List
}

// NewReporter starts a report on text, whose lines end in "\n".
func NewReporter(file, text string) *Reporter {
	return &Reporter{file: file, lines: strings.Split(text, "\n")}
}

// Line returns a source line, counted from 1, or "" beyond the file.
func (r *Reporter) Line(n int) string {
	if n < 1 || n > len(r.lines) {
		return ""
	}
	return r.lines[n-1]
}

// Lines is the number of source lines.
func (r *Reporter) Lines() int { return len(r.lines) }

// Errorf records an error and returns it, so that the caller can add the fix.
func (r *Reporter) Errorf(pos program.Pos, format string, args ...any) *Error {
	pos = program.Pos{Line: max(pos.Line, 1), Column: max(pos.Column, 1)}
	e := &Error{File: r.file, Pos: pos, Cause: fmt.Sprintf(format, args...), Line: r.Line(pos.Line)}
	r.errors = append(r.errors, e)
	return e
}

// Count is the number of errors recorded so far.
func (r *Reporter) Count() int { return len(r.errors) }

// Err returns the errors as a List, or nil. Text that aliases repeat is reported once.
func (r *Reporter) Err() error {
	if len(r.errors) == 0 {
		return nil
	}
	list := slices.Clone(r.errors)
	slices.SortStableFunc(list, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Pos.Column, b.Pos.Column))
	})
	return slices.CompactFunc(list, func(a, b *Error) bool { return a.Pos == b.Pos && a.Cause == b.Cause })
}
