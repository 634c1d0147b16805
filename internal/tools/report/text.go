package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cclgen/cclgen/internal/base/units"
)

// printable replaces what XML forbids, and the invisible characters that could reorder a label.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// runeWidth is a generous guess, in pixels, for a chart's sans-serif font. The reader's font is unknown.
func runeWidth(r rune) float64 {
	switch {
	case strings.ContainsRune(" .,:;·/()|!'fijlrtI", r):
		return 4.8
	case r >= 0x1100 || strings.ContainsRune("mwMW@%", r):
		return 13.5
	case unicode.IsUpper(r) || strings.ContainsRune("<>=+&#~^", r):
		return 10.9
	}
	return 8.2
}

func textWidth(text string) (width float64) {
	for _, r := range text {
		width += runeWidth(r)
	}
	return width
}

// clip shortens text to a width in pixels.
func clip(text string, width float64) string {
	if textWidth(text) <= width {
		return text
	}
	width -= runeWidth('…')
	for i, r := range text {
		if width -= runeWidth(r); width < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// brief is for headings. The provenance and the tables have the whole text.
func brief(text string) string { return clip(printable(text), 720) }

// wrap breaks text at spaces into a few lines, and clips what is left.
func wrap(text string, width float64, most int) []string {
	var lines []string
	for len(lines) < most-1 && textWidth(text) > width {
		end := strings.LastIndex(clip(text, width), " ")
		if end <= 0 {
			break
		}
		lines, text = append(lines, text[:end]), text[end+1:]
	}
	return append(lines, clip(text, width))
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func only(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// join leaves out the empty words.
func join(separator string, words ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "" }), separator)
}

// number gives three significant digits, or all of those before the point.
func number(v float64) string {
	if size := math.Abs(v); size >= 999.5 && size < 1e9 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

func withUnit(v float64, unit string) string { return number(v) + " " + unit }

func formatTime(us float64) string { return withUnit(units.Scale(us, 1000, "µs", "ms", "s")) }

func formatBytes(n float64) string { return withUnit(units.ScaleBytes(n)) }

func formatBandwidth(gbPerSecond float64) string {
	return withUnit(units.Scale(gbPerSecond*1e6, 1000, "kB/s", "MB/s", "GB/s", "TB/s"))
}

func formatFLOPS(perSecond float64) string {
	return withUnit(units.Scale(perSecond/1e6, 1000, "MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s"))
}

func formatShare(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func coordinate(v float64) string { return strconv.FormatFloat(math.Round(v*10)/10, 'f', -1, 64) }
