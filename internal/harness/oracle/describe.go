package oracle

import (
	"math"
	"strconv"
	"strings"

	"github.com/cclgen/cclgen/internal/program"
)

// describe returns the middle of a span, and how far the ends are from it.
func (a span) describe(dtype program.DType) (text string, tolerance float64) {
	width := 32
	if dtype == program.F64 {
		width = 64
	}
	format := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, width) }
	switch {
	case !a.hasNumbers():
		return format(math.NaN()), 0
	case a.lo == a.hi:
		text = format(a.hi)
	case a.hasInfinity():
		text = format(a.lo) + " to " + format(a.hi)
	default:
		var middle float64
		middle, tolerance = a.centre()
		text = format(middle)
	}
	if a.nan {
		text += " or NaN"
	}
	return text, tolerance
}

func (a intSpan) describe(dtype program.DType) string {
	t := integersOf(dtype)
	if a.isExact() {
		return t.big(a.lo).String()
	}
	if a.only != nil {
		var texts []string
		for _, x := range *a.only {
			texts = append(texts, t.big(x).String())
		}
		return strings.Join(texts, " or ")
	}
	return t.big(a.lo).String() + " to " + t.big(a.hi).String()
}
