package check

import (
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

// form is what a tensor is along one mesh dimension, in the words that errors use.
type form string

const (
	wholeForm   form = "a whole"
	splitForm   form = "a split"
	partialForm form = "a partial"
	rootForm    form = "a root"
)

// formOf takes a layout along one mesh dimension.
func formOf(l program.Layout) form {
	switch {
	case isSplit(l):
		return splitForm
	case isPartial(l):
		return partialForm
	case isRooted(l):
		return rootForm
	}
	return wholeForm
}

// collectiveBetween writes the step that changes one layout along dim into another, or "" if none does.
func collectiveBetween(from, to program.Layout, operand, dim string) string {
	target := ""
	if isSplit(to) {
		target = ", split: " + to.Splits[0].Axis
	} else if isRooted(to) {
		target = ", root: " + rootText(to.Roots[0])
	}
	for op, m := range collectives {
		if m.from == formOf(from) && m.to == formOf(to) {
			return fmt.Sprintf("{%s: %s%s%s}", op, operand, target, acrossText(dim))
		}
	}
	return ""
}

// candidates lists the mesh dimensions along which x has a form.
func candidates(x *tensor, f form) []string {
	return slices.DeleteFunc(dimsOf(x.Layout), func(dim string) bool { return formOf(along(x.Layout, dim)) != f })
}
