package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// row is one measure. Its notes are worth a look, but miss no target.
type row struct {
	measure, target, result string
	misses, notes           []remark
}

// remark is a run, with the command that repeats it.
type remark struct{ what, command string }

func (r remark) String() string { return fmt.Sprintf("- %s\n\n      %s\n", r.what, r.command) }

func printTable(out io.Writer, rows []row) {
	var misses, notes []remark
	fmt.Fprintln(out, "| measure | target | result | misses |\n|---|---|---|---|")
	for _, r := range rows {
		fmt.Fprintf(out, "| %s | %s | %s | %d |\n", r.measure, r.target, r.result, len(r.misses))
		misses, notes = append(misses, sorted(r.misses)...), append(notes, sorted(r.notes)...)
	}
	printRemarks(out, "Misses", misses)
	printRemarks(out, "Notes", notes)
}

func sorted(remarks []remark) []remark {
	return slices.SortedFunc(slices.Values(remarks), func(a, b remark) int { return strings.Compare(a.what, b.what) })
}

func printRemarks(out io.Writer, title string, remarks []remark) {
	if len(remarks) > 0 {
		fmt.Fprintf(out, "\n%s:\n", title)
	}
	for _, r := range remarks {
		fmt.Fprintf(out, "\n%s", r)
	}
}
