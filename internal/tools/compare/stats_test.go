package compare

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/runtime/result"
)

func TestMarginsMatchTablesOfStudentsT(t *testing.T) {
	for _, row := range []struct{ freedom, chance, t float64 }{{1, 0.05, 6.314}, {4, 0.025, 2.776}, {10, 0.001, 4.144}, {120, 0.05, 1.658}} {
		assert.InDelta(t, 2*row.t, estimate{variance: 4, freedom: row.freedom}.margin(row.chance), 0.002)
	}
}

func TestTrimmedMeanAndDifference(t *testing.T) {
	// Winsorised, these are 2 2 3 4 5 6 6, whose squares about 4 add up to 18.
	assert.Equal(t, estimate{4, 18.0 / (5 * 4), 4}, trimmedMean([]float64{900, 2, 3, 4, 5, 6, 1}))
	assert.Equal(t, estimate{3, 4, 16 / (9.0/4 + 1.0/2)}, estimate{5, 3, 4}.minus(estimate{2, 1, 2}))
}

func TestTurnsFindASlowdownOnADriftingMachine(t *testing.T) {
	m := quiet(1)
	m.sampleSpread, m.drift, m.walk = 0.1, 0.04, 0.04
	same := m.verdicts(100, 14, 1)
	assert.Zero(t, same[Regressed])
	assert.Greater(t, same[Pass], 80)
	assert.Equal(t, 100, m.verdicts(100, 14, 1.3)[Regressed])
}

func TestDriftIsNoRegression(t *testing.T) {
	for name, c := range map[string]struct {
		turns, rounds      int
		roundSpread, drift float64
	}{
		"between turns":  {8, 1, 0, 0.25},
		"between runs":   {3, 6, 0, 0.25},
		"between rounds": {1, 5, 0.25, 0},
		"of single runs": {1, 1, 0, 0.03},
	} {
		m := quiet(2)
		m.rounds, m.roundSpread, m.drift = c.rounds, c.roundSpread, c.drift
		assert.LessOrEqual(t, m.verdicts(200, c.turns, 1)[Regressed], 6, name)
	}
}

func TestTheRiskAtTheThresholdIsAsStated(t *testing.T) {
	m := quiet(3)
	m.drift, m.samples, m.sizes = 0.05, 2, []int64{8}
	single := m.verdicts(1000, 10, 1.15)
	assert.InDelta(t, 50, single[Regressed], 25)
	assert.InDelta(t, 50, single[Pass], 25)

	for size := range int64(39) {
		m.sizes = append(m.sizes, 9+size)
	}
	assert.Less(t, m.verdicts(200, 10, 1.15)[Regressed], 25, "uncorrected, 40 points would give about 170")
}

func TestOneDisturbedRunDecidesNothing(t *testing.T) {
	for factor, verdict := range map[float64]Verdict{1: Pass, 1.3: Regressed} {
		m := quiet(4)
		reference, candidate := m.turns(7, factor)
		reference, candidate = append(reference, m.run(1)), append(candidate, m.run(20))
		assert.Equal(t, verdict, Files(reference, candidate, Defaults()).Verdict)
	}
}

func TestBasisIsTheWidestRepeatedUnit(t *testing.T) {
	basis := func(reference, candidate []*result.File) string {
		return Files(reference, candidate, Defaults()).points()[0].Basis
	}
	m := quiet(5)
	assert.Equal(t, "5 batches, 5 batches", basis(m.turns(1, 1)))
	m.rounds = 2
	assert.Equal(t, "4 rounds, 4 rounds", basis(m.turns(2, 1)))
	assert.Equal(t, "3 runs, 3 runs", basis(m.turns(3, 1)))

	reference, candidate := m.turns(10, 1)
	assert.Equal(t, "5 runs, 5 runs", basis(reference[:5], candidate[5:]), "one side after the other")
	assert.Equal(t, "10 batches, 10 runs", basis(slices.Repeat(reference[:1], 10), candidate), "copies of one run")
	slices.Reverse(candidate)
	assert.Equal(t, "10 turns", basis(reference, candidate), "files in any order")
}

func TestTwoRunsThatDisagreeWidenTheInterval(t *testing.T) {
	m := quiet(6)
	m.rounds = 30
	report := Files([]*result.File{m.run(1), m.run(1)}, []*result.File{m.run(1), m.run(1.6)}, Defaults())
	assert.Equal(t, NoVerdict, report.Verdict)
}
