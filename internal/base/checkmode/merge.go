package checkmode

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sighting is a finding as one rank, thread or call has met it.
type sighting struct {
	Finding
	fault string // the same for each sighting of one fault
}

var number = regexp.MustCompile(`\d+`)

// faultOf names a fault by its rule and the lines that are not incidental to it.
func faultOf(rule string, places []Place, raw []RawPlace) string {
	var parts []string
	for i, place := range places {
		switch {
		case raw[i].Incidental:
		case place.Line > 0:
			parts = append(parts, fmt.Sprint(place.File, ":", place.Line, " ", place.Step))
		default:
			parts = append(parts, number.ReplaceAllString(place.What, ""))
		}
	}
	slices.Sort(parts)
	return rule + "\n" + strings.Join(slices.Compact(parts), "\n")
}

// merge keeps the lowest rank's first sighting of each fault, with the ranks of all. It orders the faults by their
// lines, since the order in which ranks meet them changes from run to run.
func merge(sightings []sighting) []Finding {
	slices.SortStableFunc(sightings, func(a, b sighting) int {
		return cmp.Or(cmp.Compare(a.fault, b.fault), slices.Compare(a.Ranks, b.Ranks))
	})
	var findings []Finding
	for i, s := range sightings {
		if i == 0 || s.fault != sightings[i-1].fault {
			findings = append(findings, s.Finding)
			continue
		}
		kept := &findings[len(findings)-1]
		kept.Ranks = slices.Concat(kept.Ranks, s.Ranks)
		slices.Sort(kept.Ranks)
		kept.Ranks = slices.Compact(kept.Ranks)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return slices.Compare(a.position(), b.position()) })
	return findings
}

// position is the lines of the first place that has any, outermost first.
func (f Finding) position() (lines []int) {
	for _, place := range f.Places {
		for _, frame := range place.Stack {
			line, _ := strconv.Atoi(frame[strings.LastIndexByte(frame, ':')+1:])
			lines = slices.Insert(lines, 0, line)
		}
		if len(lines) > 0 {
			break
		}
	}
	return lines
}
