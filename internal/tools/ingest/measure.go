package ingest

import (
	"slices"

	"github.com/cclgen/cclgen/runtime/result"
)

// measure is the out-of-place or the in-place half of a row.
type measure struct {
	result.Point
	time, algBW, busBW figure
	// An old log has the largest error in place of a count. Only its footer says if that was too large.
	needsFooter bool
	inexact     bool
}

func (m *measure) setFigures(time, algBW, busBW figure) {
	m.time, m.algBW, m.busBW, m.Samples = time, algBW, busBW, []float64{time.value}
	// From 10 seconds up, a time is printed as 1.6e+07, and the bandwidth has more of its digits.
	if exact := between(m.kilobytes().over(algBW)); time.rounding > 1 && exact.rounding < time.rounding && m.timeFits() {
		m.Samples[0] = exact.value
	}
}

// setWrong takes a float, because a large count is printed as one.
func (m *measure) setWrong(wrong float64) {
	m.Verdict = result.Pass
	if wrong != 0 {
		m.Verdict, m.Wrong = result.Fail, int64(min(wrong, 1e18))
	}
}

// kilobytes over microseconds are GB/s.
func (m *measure) kilobytes() figure { return figure{value: float64(m.Bytes) / 1e3} }

// timeFits reports whether algbw is the size over the time.
func (m *measure) timeFits() bool {
	low, high := m.kilobytes().over(m.time)
	return m.algBW.value+m.algBW.rounding >= low && m.algBW.value-m.algBW.rounding <= high
}

// algBWIsBusBW tells the all_gather and reduce_scatter of old releases, whose algbw left out a rank's own block.
func (m *measure) algBWIsBusBW() bool {
	low, high := m.kilobytes().over(m.time)
	return m.algBW == m.busBW && m.algBW.value+m.algBW.rounding >= low/2 && m.algBW.value < high && !m.timeFits()
}

// timesFit is the test of a row that had to be pieced together.
func timesFit(measures []measure) bool {
	return !slices.ContainsFunc(measures, func(m measure) bool { return len(m.Samples) > 0 && !m.timeFits() && !m.algBWIsBusBW() })
}

func (m *measure) point(collective string, ranks int) result.Point {
	p := m.Point
	p.Ranks = ranks
	if collective == "" {
		// With no formula for this test, the printed bandwidth is all that tells its traffic.
		p.WireBytes = int64(m.busBW.value * p.Mean() * 1e3)
	}
	if p.Op == "none" || collective != "" && !result.Reduces(collective) {
		p.Op = ""
	}
	if p.Root != nil && (*p.Root < 0 || collective != "" && !result.HasRoot(collective)) {
		p.Root = nil
	}
	return p
}
