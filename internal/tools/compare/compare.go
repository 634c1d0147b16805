// Package compare judges a candidate's benchmark results against a reference's. docs/measuring.md has the method.
package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/runtime/result"
)

// Verdict is that of a recipe, or of a whole comparison.
type Verdict string

// The verdicts. A confirmed regression stands, whatever else could not be judged.
const (
	Pass      Verdict = "PASS"
	NoVerdict Verdict = "NO VERDICT"
	Regressed Verdict = "REGRESSION"
)

// Outcome is the verdict of a point.
type Outcome string

// The outcomes.
const (
	Regression   Outcome = "regression"
	Inconclusive Outcome = "inconclusive"
	Missing      Outcome = "missing" // from the candidate
	Faster       Outcome = "faster"
	Same         Outcome = "same"
	New          Outcome = "new" // in the candidate alone
)

var outcomes = []Outcome{Regression, Inconclusive, Missing, Faster, Same, New}

// Report is a whole comparison.
type Report struct {
	Verdict Verdict  `json:"verdict"`
	Reasons []string `json:"reasons,omitempty"` // for all that could not be judged
	Options Options  `json:"options"`
	Recipes []Recipe `json:"recipes"`
}

// Recipe is the comparison of one recipe. One that only the candidate has gets no Verdict, unless it is faulty.
type Recipe struct {
	Name    string   `json:"recipe"`
	Backend string   `json:"backend"`
	Device  string   `json:"device"`
	Verdict Verdict  `json:"verdict,omitempty"`
	Reasons []string `json:"reasons,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Points  []Point  `json:"points"`
}

// Point is the comparison of one configuration.
type Point struct {
	Name         string  `json:"name"`
	Bytes        int64   `json:"bytes"`
	Outcome      Outcome `json:"verdict"`
	Reason       string  `json:"reason,omitempty"`
	Threshold    float64 `json:"threshold"`
	*Measurement         // nil if the times were not compared
}

// Measurement is the candidate's time over the reference's, with its interval.
type Measurement struct {
	ReferenceUS float64 `json:"reference_us"`
	CandidateUS float64 `json:"candidate_us"`
	Ratio       float64 `json:"ratio"`
	Low         float64 `json:"low,omitempty"` // this and High are 0 if the samples are too few
	High        float64 `json:"high,omitempty"`
	Basis       string  `json:"basis"`
	Paired      bool    `json:"paired"`
}

// Files compares two sets of valid files. Those of one recipe on one side are repeated runs.
func Files(reference, candidate []*result.File, options Options) *Report {
	recipes := match(reference, candidate)
	common := 0
	for _, recipe := range recipes {
		common += recipe.common()
	}
	report := &Report{Verdict: Pass, Options: options, Recipes: []Recipe{}}
	if common == 0 {
		report.Reasons = []string{"no points in common; run bench with the same recipe and flags on both sides"}
	}
	for _, matched := range recipes {
		recipe := judgeRecipe(matched, common, options)
		for _, reason := range recipe.Reasons {
			report.Reasons = append(report.Reasons, recipe.Name+": "+reason)
		}
		report.Recipes = append(report.Recipes, recipe)
	}
	if slices.ContainsFunc(report.Recipes, func(r Recipe) bool { return r.Verdict == Regressed }) {
		report.Verdict = Regressed
	} else if len(report.Reasons) > 0 {
		report.Verdict = NoVerdict
	}
	return report
}

// Withhold adds a reason for no verdict that lies outside the results.
func (r *Report) Withhold(reason string) {
	if r.Reasons = append(r.Reasons, reason); r.Verdict == Pass {
		r.Verdict = NoVerdict
	}
}

func judgeRecipe(matched *matchedRecipe, common int, options Options) Recipe {
	first := slices.Concat(matched.files[candidateSide], matched.files[referenceSide])[0]
	recipe := Recipe{Name: first.Recipe, Backend: first.Provenance.Backend, Device: first.Provenance.Device, Points: []Point{}}
	failure := matched.failure()
	for _, point := range matched.points {
		recipe.Points = append(recipe.Points, judgePoint(point, failure, common, options))
	}
	recipe.Reasons = groupedReasons(recipe.Points)
	if failure != "" && matched.common() == 0 {
		recipe.Reasons = append(recipe.Reasons, failure)
	}
	recipe.Reasons = append(recipe.Reasons, matched.gaps()...)
	if matched.common() > 0 {
		recipe.Notes = changes(matched.files[referenceSide][0].Provenance, first.Provenance)
		if slices.ContainsFunc(matched.points, (*matchedPoint).restsOnTwin) {
			recipe.Notes = append(recipe.Notes, "this test verifies only out of place, so its in-place times rest on that")
		}
	}
	switch {
	case count(recipe.Points, Regression) > 0:
		recipe.Verdict = Regressed
	case len(recipe.Reasons) > 0:
		recipe.Verdict = NoVerdict
	case matched.common() > 0:
		recipe.Verdict = Pass
	}
	return recipe
}

// judgePoint trusts no time of a recipe that has a failure, since a wrong kernel may be skipping work anywhere.
func judgePoint(matched *matchedPoint, failure string, common int, options Options) Point {
	reference, candidate := matched[referenceSide], matched[candidateSide]
	first := slices.Concat(reference, candidate)[0].point
	point := Point{Name: first.Name, Bytes: first.Bytes, Threshold: options.threshold(first.Bytes), Outcome: Inconclusive}
	switch {
	case len(reference) == 0:
		point.Outcome = New
	case len(candidate) == 0:
		point.Outcome, point.Reason = Missing, "missing from the candidate"
	case failure != "":
		point.Reason = failure
	default:
		if point.Reason = obstacle(reference, candidate); point.Reason == "" {
			point.Measurement, point.Reason = measure(reference, candidate, common, options)
			point.Reason = cmp.Or(unverified(reference, candidate), point.Reason, sameLogs(reference, candidate))
		}
	}
	switch limit := 1 + point.Threshold; {
	case point.Measurement == nil || point.Reason != "":
	case point.Low > limit:
		point.Outcome = Regression
	case point.High < 1/limit:
		point.Outcome = Faster
	case point.High <= limit && point.High <= point.Ratio*limit*limit: // a wild reference is no proof
		point.Outcome = Same
	case point.Paired:
		point.Reason = "too much noise for the threshold; take more turns, or raise the threshold"
	default:
		point.Reason = fmt.Sprintf("too much noise or drift for the threshold; "+
			"let the two sides take %d or more turns, or raise the threshold", leastTurns)
	}
	return point
}

// groupedReasons gives each reason once, with the number of points that have it.
func groupedReasons(points []Point) []string {
	var reasons []string
	counts := map[string]int{}
	for _, point := range points {
		if counts[point.Reason]++; point.Reason != "" && counts[point.Reason] == 1 {
			reasons = append(reasons, point.Reason)
		}
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%s (%d of %d points)", reason, counts[reason], len(points))
	}
	return reasons
}

func count(points []Point, outcome Outcome) int {
	n := 0
	for _, point := range points {
		if point.Outcome == outcome {
			n++
		}
	}
	return n
}
