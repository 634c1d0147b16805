package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cclgen/cclgen/runtime/result"
)

const (
	leastSamples = 5 // on each side
	leastRepeats = 3 // runs or rounds, for their spread to be used
	leastTurns   = 5 // for runs to be paired, which halves the degrees of freedom

	// Too few rounds are cut into batches of consecutive samples.
	batchSamples = 4
	mostBatches  = 10
)

// run is a point as one file has it.
type run struct {
	file  *result.File
	point *result.Point
}

func (r run) started() time.Time { return r.file.Provenance.Started }

// rounds returns the logarithm of each round's median.
func (r run) rounds() []float64 {
	if len(r.point.Rounds) == 0 {
		return []float64{logMedian(r.point.Samples)}
	}
	var levels []float64
	rest := r.point.Samples
	for _, count := range r.point.Rounds {
		levels = append(levels, logMedian(rest[:count]))
		rest = rest[count:]
	}
	return levels
}

func logMedian(samples []float64) float64 {
	return math.Log((&result.Point{Samples: samples}).Median())
}

// side is what one side says of a point's time.
type side struct {
	levels []float64 // logarithms of times, as nearly independent as the files allow
	unit   string    // what each level stands for
	drift  float64   // between runs, where they are too few to be the levels
}

// summarise takes the widest unit that is repeated often enough. Samples of one round share their memory,
// their cores and the machine's mood, so counting each as independent would confirm every drift.
func summarise(runs []run) (s side, problem string) {
	var byRun, byRound, samples []float64
	for _, r := range runs {
		rounds := r.rounds()
		byRun = append(byRun, trimmedMean(rounds).mean)
		byRound = append(byRound, rounds...)
		samples = append(samples, r.point.Samples...)
	}
	switch {
	case len(samples) < leastSamples:
		return s, fmt.Sprintf("too few samples; each side needs %d, so add runs, or raise -n of cclgen bench", leastSamples)
	case len(byRun) >= leastRepeats:
		s = side{levels: byRun, unit: "runs"}
	case len(byRound) >= leastRepeats:
		s = side{levels: byRound, unit: "rounds", drift: slices.Max(byRun) - slices.Min(byRun)}
	default:
		s = side{levels: batches(samples), unit: "batches", drift: slices.Max(byRound) - slices.Min(byRound)}
	}
	if math.IsInf(slices.Min(slices.Concat(s.levels, byRound)), -1) {
		return s, "the time is too short for the clock; raise bench's -m"
	}
	return s, ""
}

func batches(samples []float64) []float64 {
	levels := make([]float64, min(max(len(samples)/batchSamples, leastSamples), mostBatches))
	for i := range levels {
		levels[i] = logMedian(samples[i*len(samples)/len(levels) : (i+1)*len(samples)/len(levels)])
	}
	return levels
}

// tookTurns says whether the runs, which are in order of time, form pairs that follow one another.
func tookTurns(reference, candidate []run) bool {
	if len(reference) != len(candidate) || len(reference) < leastTurns {
		return false
	}
	for i := 1; i < len(reference); i++ {
		if !reference[i].started().After(candidate[i-1].started()) || !candidate[i].started().After(reference[i-1].started()) {
			return false
		}
	}
	return true
}

// measure estimates the candidate's time over the reference's, or says why it has no interval.
//
// One false regression among the points fails the gate, so they share the risk of the lower bound (Bonferroni).
// A pass needs every point's upper bound at once, so each of those may take the whole risk.
func measure(reference, candidate []run, points int, options Options) (m *Measurement, problem string) {
	before, problem := summarise(reference)
	after, otherProblem := summarise(candidate)
	if problem = cmp.Or(problem, otherProblem); problem != "" {
		return bareChange(reference, candidate), problem
	}
	old, now := trimmedMean(before.levels), trimmedMean(after.levels)
	m = &Measurement{ReferenceUS: math.Exp(old.mean), CandidateUS: math.Exp(now.mean), Paired: tookTurns(reference, candidate)}

	change, drift := now.minus(old), max(math.Log1p(options.Drift), before.drift, after.drift)
	m.Basis = fmt.Sprintf("%d %s, %d %s", len(before.levels), before.unit, len(after.levels), after.unit)
	if m.Paired {
		differences := make([]float64, len(before.levels))
		for i := range differences {
			differences[i] = after.levels[i] - before.levels[i]
		}
		change, drift = trimmedMean(differences), 0
		m.Basis = fmt.Sprintf("%d turns", len(differences))
	}
	risk := 1 - options.Confidence
	m.Ratio = ratio(change.mean)
	m.Low = ratio(change.mean - math.Hypot(change.margin(risk/float64(points)), drift))
	m.High = ratio(change.mean + math.Hypot(change.margin(risk), drift))
	return m, ""
}

// bareChange is the ratio of the medians, with no interval. It is nil if either is 0.
func bareChange(reference, candidate []run) *Measurement {
	pooled := func(runs []run) (all result.Point) {
		for _, r := range runs {
			all.Samples = append(all.Samples, r.point.Samples...)
		}
		return all
	}
	before, after := pooled(reference), pooled(candidate)
	old, now := before.Median(), after.Median()
	if old == 0 || now == 0 {
		return nil
	}
	return &Measurement{
		ReferenceUS: old, CandidateUS: now, Ratio: ratio(math.Log(now) - math.Log(old)),
		Basis: fmt.Sprintf("%d and %d samples", len(before.Samples), len(after.Samples)),
	}
}

// ratio stays finite, which JSON needs.
func ratio(logarithm float64) float64 { return min(math.Exp(logarithm), math.MaxFloat32) }
