package compare

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
)

var columns = []string{"point", "reference (us)", "candidate (us)", "change", "interval", "threshold", "from", "verdict"}

// Text is the report for a terminal. The verdict and its reasons come last.
func (r *Report) Text() string {
	var text strings.Builder
	for _, recipe := range r.Recipes {
		fmt.Fprintln(&text, printable(fmt.Sprintf("%s, %s: %s", recipe.Name, recipe.machine(), recipe.verdict())))
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "  "+strings.Join(columns, "\t"))
		for _, point := range recipe.Points {
			fmt.Fprintln(table, "  "+strings.Join(point.cells(printable), "\t"))
		}
		_ = table.Flush() // a Builder takes everything
		for _, note := range recipe.Notes {
			fmt.Fprintln(&text, "  note:", printable(note))
		}
		fmt.Fprintln(&text)
	}
	fmt.Fprintf(&text, "%s: %s\n", r.Verdict, tally(r.points()))
	for _, reason := range r.Reasons {
		fmt.Fprintln(&text, " ", printable(reason))
	}
	return text.String()
}

func (r *Report) points() []Point {
	var points []Point
	for _, recipe := range r.Recipes {
		points = append(points, recipe.Points...)
	}
	return points
}

func (r *Recipe) machine() string {
	return fmt.Sprintf("%s backend on %s", r.Backend, cmp.Or(r.Device, "an unnamed device"))
}

func (r *Recipe) verdict() string { return cmp.Or(string(r.Verdict), "not in the reference") }

// cells follows columns.
func (p *Point) cells(escape func(string) string) []string {
	threshold := fmt.Sprintf("%.4g%%", 100*p.Threshold)
	if p.Measurement == nil {
		return []string{escape(p.Name), "-", "-", "-", "-", threshold, "-", string(p.Outcome)}
	}
	interval := "-"
	if p.High > 0 {
		interval = percent(p.Low) + " to " + percent(p.High)
	}
	return []string{
		escape(p.Name), fmt.Sprintf("%.2f", p.ReferenceUS), fmt.Sprintf("%.2f", p.CandidateUS), percent(p.Ratio),
		interval, threshold, p.Basis, string(p.Outcome),
	}
}

func percent(ratio float64) string {
	if ratio >= 100 {
		return fmt.Sprintf("%.3gx", ratio)
	}
	return fmt.Sprintf("%+.1f%%", 100*(ratio-1))
}

func tally(points []Point) string {
	var parts []string
	for _, outcome := range outcomes {
		if n := count(points, outcome); n > 1 && outcome == Regression {
			parts = append(parts, fmt.Sprintf("%d regressions", n))
		} else if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, outcome))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no points")
}

// printable keeps a name from moving the cursor or starting a line of its own.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}
