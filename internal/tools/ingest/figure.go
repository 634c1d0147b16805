package ingest

import (
	"math"
	"strconv"
	"strings"
)

// figure is a printed number, which stands for any within its rounding.
type figure struct{ value, rounding float64 }

func parseFigure(text string) (f figure, ok bool) {
	value, err := strconv.ParseFloat(text, 64)
	if valid := value >= 0 && !math.IsInf(value, 0); err != nil || !valid {
		return f, false
	}
	digits, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	_, decimals, _ := strings.Cut(digits, ".")
	power, _ := strconv.Atoi(exponent) // 0 if there is none
	return figure{value, math.Pow10(power-len(decimals)) / 2}, true
}

// ofSixDecimals is a figure of the vendors' JSON and CSV.
func ofSixDecimals(value float64) figure { return figure{value, 0.5e-6} }

// over bounds the quotient of two figures.
func (f figure) over(divisor figure) (low, high float64) {
	const slack = 1e-6 // for the arithmetic of the program that printed them
	low, high = max(0, f.value-f.rounding)/(divisor.value+divisor.rounding), math.Inf(1)
	if divisor.value > divisor.rounding {
		high = (f.value + f.rounding) / (divisor.value - divisor.rounding)
	}
	return low * (1 - slack), high * (1 + slack)
}

// between is the figure that stands for a range.
func between(low, high float64) figure { return figure{(low + high) / 2, (high - low) / 2} }
