package compare

import (
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/runtime/result"
)

const (
	referenceSide = iota
	candidateSide
)

var sideNames = [2]string{"reference", "candidate"}

// matchedPoint holds each side's runs of a point, in order of time.
type matchedPoint [2][]run

// matchedRecipe holds all that the two sides have of a recipe.
type matchedRecipe struct {
	files  [2][]*result.File
	points []*matchedPoint
	byName map[string]*matchedPoint
}

// match pairs recipes and their points by name.
func match(reference, candidate []*result.File) []*matchedRecipe {
	var recipes []*matchedRecipe
	byName := map[string]*matchedRecipe{}
	for side, files := range [2][]*result.File{reference, candidate} {
		byTime := func(a, b *result.File) int { return a.Provenance.Started.Compare(b.Provenance.Started) }
		for _, file := range slices.SortedStableFunc(slices.Values(files), byTime) {
			if byName[file.Recipe] == nil {
				byName[file.Recipe] = &matchedRecipe{byName: map[string]*matchedPoint{}}
				recipes = append(recipes, byName[file.Recipe])
			}
			byName[file.Recipe].add(side, file)
		}
	}
	return recipes
}

func (m *matchedRecipe) add(side int, file *result.File) {
	m.files[side] = append(m.files[side], file)
	for i := range file.Points {
		next := run{file, &file.Points[i]}
		point := m.byName[next.point.Name]
		if point == nil {
			point = new(matchedPoint)
			m.byName[next.point.Name] = point
			m.points = append(m.points, point)
		}
		// A copy of a file would pass for a second run that agrees perfectly.
		if !slices.ContainsFunc(point[side], next.isCopyOf) {
			point[side] = append(point[side], next)
		}
	}
}

// isCopyOf asks more of a log, which has no start time, and whose rounded times may agree by chance.
func (r run) isCopyOf(other run) bool {
	sameTimes := func(a, b result.Point) bool { return slices.Equal(a.Samples, b.Samples) }
	return r.started().Equal(other.started()) && sameTimes(*r.point, *other.point) &&
		(!r.started().IsZero() || slices.EqualFunc(r.file.Points, other.file.Points, sameTimes))
}

// common counts the points that both sides have.
func (m *matchedRecipe) common() int {
	n := 0
	for _, point := range m.points {
		if len(point[referenceSide]) > 0 && len(point[candidateSide]) > 0 {
			n++
		}
	}
	return n
}

// failure names a point with a wrong result, if there is one.
func (m *matchedRecipe) failure() string {
	for _, side := range []int{candidateSide, referenceSide} {
		for _, file := range m.files[side] {
			for _, point := range file.Points {
				if point.Verdict == result.Fail {
					return fmt.Sprintf("the %s failed verification at %s", sideNames[side], point.Name)
				}
			}
		}
	}
	return ""
}

// gaps says where points may be absent from both sides.
func (m *matchedRecipe) gaps() []string {
	var reasons []string
	for side, files := range m.files {
		if slices.ContainsFunc(files, func(file *result.File) bool { return !file.Complete }) {
			reasons = append(reasons, fmt.Sprintf("a sweep of the %s ended early, or its log has no footer; run it again, or give the whole log", sideNames[side]))
		} else if slices.ContainsFunc(files, func(file *result.File) bool { return len(file.Points) == 0 }) {
			reasons = append(reasons, fmt.Sprintf("a file of the %s has no points", sideNames[side]))
		}
	}
	return reasons
}
