package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/cclgen/cclgen/runtime/result"
)

// machine makes results with the noise of a shared computer. Spreads are standard deviations of logarithms.
type machine struct {
	random                           *rand.Rand
	sampleSpread, roundSpread, drift float64 // drift is drawn anew for each run
	walk                             float64 // and this accumulates from run to run
	rounds, samples                  int
	sizes                            []int64

	level float64
	clock time.Time
}

func quiet(seed uint64) *machine {
	return &machine{random: rand.New(rand.NewPCG(seed, 8)), sampleSpread: 0.01, rounds: 1, samples: 20, sizes: []int64{8, 1 << 20, 1 << 30}}
}

// run times a build that takes factor times as long as the reference.
func (m *machine) run(factor float64) *result.File {
	m.clock = m.clock.Add(time.Second)
	m.level += m.walk * m.random.NormFloat64()
	file := &result.File{Version: result.Version, Recipe: "sum", Complete: true, Provenance: result.Provenance{
		Tool: "cclgen v1", Started: m.clock, Backend: "cpu", Device: "Xeon", Cores: 2, Hosts: []string{"a"}, Clock: "host", AcrossRanks: "max",
	}}
	for _, size := range m.sizes {
		point := result.Point{Name: fmt.Sprint("bytes=", size), Ranks: 2, Bytes: size, Verdict: result.Pass}
		ofRun := m.level + m.drift*m.random.NormFloat64()
		for range m.rounds {
			ofRound := ofRun + m.roundSpread*m.random.NormFloat64()
			for range m.samples {
				point.Samples = append(point.Samples, 100*factor*math.Exp(ofRound+m.sampleSpread*m.random.NormFloat64()))
			}
			point.Rounds = append(point.Rounds, m.samples)
		}
		file.Points = append(file.Points, point)
	}
	return file
}

func (m *machine) turns(n int, factor float64) (reference, candidate []*result.File) {
	for range n {
		reference, candidate = append(reference, m.run(1)), append(candidate, m.run(factor))
	}
	return reference, candidate
}

func (m *machine) compare(turns int, factor float64) *Report {
	reference, candidate := m.turns(turns, factor)
	return Files(reference, candidate, Defaults())
}

func (m *machine) verdicts(comparisons, turns int, factor float64) map[Verdict]int {
	counts := map[Verdict]int{}
	for range comparisons {
		counts[m.compare(turns, factor).Verdict]++
	}
	return counts
}

func outcomesOf(report *Report) []Outcome {
	var all []Outcome
	for _, point := range report.points() {
		all = append(all, point.Outcome)
	}
	return all
}
