package report

import (
	"math"
	"slices"
)

// logScale maps positive values to pixels. Its ends, low and high, are logarithms.
type logScale struct{ low, high, from, to float64 }

func (s logScale) pixel(v float64) float64 {
	return s.from + (math.Log10(v)-s.low)/(s.high-s.low)*(s.to-s.from)
}

// plottable says whether a log axis has a place for v. The bounds keep the axis's ticks finite.
func plottable(v float64) bool { return v > 1e-100 && v < 1e100 }

// sweptScale spans the values, with a little room at each end.
func sweptScale(values []float64, from, to float64) logScale {
	low, high := math.Log10(slices.Min(values)), math.Log10(slices.Max(values))
	room := max((high-low)*0.04, 1e-9)
	return logScale{low - room, high + room, from, to}
}

// sweptTicks marks the values themselves if they are few or close, and else powers of two. No labels touch.
func sweptTicks(values []float64, s logScale, format func(float64) string) []float64 {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	first, last := int(math.Ceil(math.Log2(values[0]))), int(math.Log2(values[len(values)-1]))
	apart := func(ticks []float64) []float64 {
		var kept []float64
		edge := math.Inf(-1)
		for _, tick := range ticks {
			if half := textWidth(format(tick))/2 + 5; s.pixel(tick)-half >= edge {
				kept, edge = append(kept, tick), s.pixel(tick)+half
			}
		}
		return kept
	}
	if kept := apart(values); len(kept) == len(values) || last-first < 2 {
		return kept
	}
	for stride := 1; ; stride++ {
		var ticks []float64
		for power := last; power >= first; power -= stride {
			ticks = slices.Insert(ticks, 0, math.Ldexp(1, power))
		}
		if len(apart(ticks)) == len(ticks) {
			return ticks
		}
	}
}

// decadeTicks returns two or more round values, the first and last of which enclose low and high.
func decadeTicks(low, high float64) []float64 {
	const most = 11
	first, last := int(math.Floor(math.Log10(low))), int(math.Ceil(math.Log10(high)))+1
	mantissas, stride := []float64{1}, (last-first-1)/most+1
	if high/low < 200 {
		mantissas = []float64{1, 2, 5}
	}
	var ticks []float64
	for power := first; power < last+stride; power += stride {
		for _, mantissa := range mantissas {
			ticks = append(ticks, mantissa*math.Pow10(power))
		}
	}
	for len(ticks) > 2 && ticks[1] <= low {
		ticks = ticks[1:]
	}
	for len(ticks) > 2 && ticks[len(ticks)-2] >= high {
		ticks = ticks[:len(ticks)-1]
	}
	return ticks
}

// linearTicks returns up to six round values from 0 to high.
func linearTicks(high float64) []float64 {
	decade := math.Pow10(int(math.Floor(math.Log10(high / 5))))
	step := 10 * decade
	for _, mantissa := range []float64{5, 2, 1} {
		if high/(mantissa*decade) < 6 {
			step = mantissa * decade
		}
	}
	var ticks []float64
	for i := 0.0; i*step <= high; i++ {
		ticks = append(ticks, i*step)
	}
	return ticks
}
