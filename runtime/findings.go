package cclgenrt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/base/checkmode"
)

type (
	// Finding is a rule that checked mode saw broken. It has a Rule, a Message, the Ranks and Places that
	// take part, and says whether it is a Hang.
	Finding = checkmode.Finding

	// Place is a call or an access in a Finding: its Rank, What it is, its File and Line, the recipe's
	// Step, and the Stack of its callers.
	Place = checkmode.Place
)

// CheckError ends a world in which checked mode has found something. It matches ErrHang if a finding
// is a hang, and else ErrCheck.
type CheckError struct {
	Findings []Finding
	Seed     uint64 // of the schedule

	lacksLines bool
}

func (e *CheckError) Error() string {
	var lines []string
	for _, finding := range e.Findings {
		lines = append(lines, finding.String())
	}
	lines = append(lines, fmt.Sprintf("schedule seed: %d", e.Seed))
	if e.lacksLines {
		lines = append(lines, "the binary has no debug information, so source lines are missing; "+
			"give go test and go run -ldflags='-s=0 -w=0'")
	}
	return strings.Join(lines, "\n")
}

func (e *CheckError) Unwrap() error {
	if slices.ContainsFunc(e.Findings, func(f Finding) bool { return f.Hang }) {
		return ErrHang
	}
	return ErrCheck
}
