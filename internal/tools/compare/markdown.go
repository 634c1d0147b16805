package compare

import (
	"fmt"
	"slices"
	"strings"
)

// mostRows of a recipe's points are listed, because a comment on a pull request has a limited length.
const mostRows = 20

// Markdown is a summary for a pull request: a row for each recipe, and then the points that need a look.
func (r *Report) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "## Benchmarks: %s\n\n%s.\n\n", r.Verdict, tally(r.points()))
	for _, reason := range r.Reasons {
		fmt.Fprintf(&text, "- %s\n", literal(reason))
	}
	if len(r.Reasons) > 0 {
		fmt.Fprintln(&text)
	}
	writeHeader(&text, "recipe", "measured with", "verdict", "points", "worst change")
	for _, recipe := range r.Recipes {
		writeRow(&text, cell(recipe.Name), cell(recipe.machine()), recipe.verdict(), tally(recipe.Points), worstChange(recipe.Points))
	}
	for _, recipe := range r.Recipes {
		writeDetails(&text, recipe)
	}
	return text.String()
}

func writeDetails(text *strings.Builder, recipe Recipe) {
	points := slices.DeleteFunc(slices.Clone(recipe.Points), func(p Point) bool { return p.Outcome == Same || p.Outcome == New })
	if len(points) == 0 && len(recipe.Notes) == 0 {
		return
	}
	fmt.Fprintf(text, "\n### %s\n", literal(recipe.Name))
	for _, note := range recipe.Notes {
		fmt.Fprintf(text, "\nNote: %s\n", literal(note))
	}
	if len(points) == 0 {
		return
	}
	slices.SortStableFunc(points, func(a, b Point) int { return slices.Index(outcomes, a.Outcome) - slices.Index(outcomes, b.Outcome) })
	fmt.Fprintln(text)
	writeHeader(text, columns...)
	for _, point := range points[:min(len(points), mostRows)] {
		writeRow(text, point.cells(cell)...)
	}
	if len(points) > mostRows {
		fmt.Fprintf(text, "\nNot listed: %s.\n", tally(points[mostRows:]))
	}
}

func worstChange(points []Point) string {
	worst := 0.0
	for _, point := range points {
		if point.Measurement != nil {
			worst = max(worst, point.Ratio)
		}
	}
	if worst == 0 {
		return "-"
	}
	return percent(worst)
}

func writeHeader(text *strings.Builder, names ...string) {
	writeRow(text, names...)
	fmt.Fprintln(text, strings.Repeat("|---", len(names))+"|")
}

func writeRow(text *strings.Builder, cells ...string) {
	fmt.Fprintf(text, "| %s |\n", strings.Join(cells, " | "))
}

// literal makes a code span. Backslashes would stop markup, but not a forge's links, @mentions and #references.
func literal(text string) string {
	text = printable(text)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// cell is a literal in a table, which is cut at its bars before code spans are read. Renderers disagree on a
// bar that follows a backslash, so a space parts the two.
func cell(text string) string {
	return strings.NewReplacer(`\|`, `\ \|`, "|", `\|`).Replace(literal(text))
}
