package checkmode

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Finding is one broken rule.
type Finding struct {
	Rule    string  `json:"rule"`
	Hang    bool    `json:"hang"` // the ranks would wait for ever
	Message string  `json:"message"`
	Ranks   []int   `json:"ranks"` // those that have the fault, ascending
	Places  []Place `json:"places"`
}

// Place is a call or an access that takes part in a finding.
type Place struct {
	Rank int    `json:"rank"` // -1 for none
	What string `json:"what"`
	File string `json:"file"` // a base name; empty outside the kernel's source, or without debug information
	Line int    `json:"line"`
	Step string `json:"step"` // of the recipe, if any

	// Stack has "file:line" for this line and then its callers, as far as the schedule.
	Stack []string `json:"stack"`
}

// ReadFindings decodes the result of cclgen_check_findings, with one finding for each fault. located is false if
// some place lacks lines for want of debug information.
func ReadFindings(text []byte) (findings []Finding, located bool, err error) {
	var raw []struct {
		Rule, Message string
		Hang          bool
		Places        []RawPlace
	}
	if err := json.Unmarshal(text, &raw); err != nil {
		return nil, false, fmt.Errorf("reading the checked device's findings: %w", err)
	}
	located = true
	var sightings []sighting
	for _, r := range raw {
		finding := Finding{Rule: r.Rule, Hang: r.Hang, Message: r.Message, Ranks: []int{}, Places: []Place{}}
		for _, place := range r.Places {
			finding.Places = append(finding.Places, place.Resolve())
			located = located && (len(place.Stack) == 0 || slices.ContainsFunc(place.Stack, func(pc uint64) bool {
				return len(ownBinary(pc)) > 0
			}))
			if place.Rank >= 0 && !slices.Contains(finding.Ranks, place.Rank) {
				finding.Ranks = append(finding.Ranks, place.Rank)
			}
		}
		slices.Sort(finding.Ranks)
		sightings = append(sightings, sighting{finding, faultOf(r.Rule, finding.Places, r.Places)})
	}
	return merge(sightings), located, nil
}

// String gives the rule and the message on one line, and two lines for each place.
func (f Finding) String() string {
	var text strings.Builder
	text.WriteString(f.Rule)
	if len(f.Ranks) > 0 {
		text.WriteString(" on " + formatRanks(f.Ranks))
	}
	text.WriteString(": " + f.Message)
	for _, place := range f.Places {
		text.WriteString("\n  ")
		if place.Rank >= 0 {
			fmt.Fprintf(&text, "rank %d: ", place.Rank)
		}
		text.WriteString(place.What)
		var where []string
		if len(place.Stack) > 0 {
			where = append(where, "at "+strings.Join(place.Stack, ", from "))
		}
		if place.Step != "" {
			where = append(where, "in step "+place.Step)
		}
		if len(where) > 0 {
			text.WriteString("\n    " + strings.Join(where, ", "))
		}
	}
	return text.String()
}

func formatRanks(ranks []int) string {
	if len(ranks) == 1 {
		return "rank " + strconv.Itoa(ranks[0])
	}
	return "ranks " + strings.ReplaceAll(strings.Trim(fmt.Sprint(ranks), "[]"), " ", ", ")
}
