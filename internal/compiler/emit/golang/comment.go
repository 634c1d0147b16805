package golang

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/cclgen/cclgen/internal/program"
)

const commentWidth = 96

// gofmt and go vet see build constraints even behind "// ". Every other directive needs "//" with
// no space, or the preamble of import "C", where no text from a recipe goes.
var defuseConstraints = strings.NewReplacer("+build", "+ build", "go:build", "go: build")

// commentLines turns any text into wrapped line comments that mean nothing to Go's tools.
func commentLines(text string) []string {
	text = strings.Map(func(r rune) rune {
		if r == '\n' || unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
	var lines []string
	for _, paragraph := range strings.Split(strings.TrimSpace(defuseConstraints.Replace(text)), "\n") {
		line := "//"
		for _, word := range strings.Fields(paragraph) {
			if line != "//" && len(line)+len(word) > commentWidth {
				lines, line = append(lines, line), "//"
			}
			line += " " + word
		}
		lines = append(lines, line)
	}
	return lines
}

func comment(g *jen.Group, format string, args ...any) {
	for _, line := range commentLines(fmt.Sprintf(format, args...)) {
		g.Comment(line)
	}
}

func across(dim string) string {
	if dim == program.Ranks {
		return ""
	}
	return " across " + dim
}

// describeType puts a tensor's dtype, axes and layout into words.
func describeType(t program.Type) string {
	parts := []string{fmt.Sprintf("%s (%s)", t.DType, strings.Join(t.Axes, ", "))}
	for _, split := range t.Layout.Splits {
		parts = append(parts, "split on "+split.Axis+across(split.Dim))
	}
	for _, partial := range t.Layout.Partials {
		parts = append(parts, "one term of a partial "+string(partial.Reduce)+across(partial.Dim))
	}
	for _, root := range t.Layout.Roots {
		parts = append(parts, "only on rank "+cmp.Or(root.Size, fmt.Sprint(root.At))+across(root.Dim))
	}
	if len(parts) == 1 {
		parts = append(parts, "whole on every rank")
	}
	return strings.Join(parts, ", ")
}
