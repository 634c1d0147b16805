package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/options"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// indexError holds findings that come from the source, and so from no schedule.
type indexError struct{ found *cclgenrt.CheckError }

func (e indexError) Error() string {
	var lines []string
	for _, finding := range e.found.Findings {
		lines = append(lines, finding.String())
	}
	return strings.Join(lines, "\n")
}

func (e indexError) Unwrap() error { return e.found }

// reportIndices returns what cclgen's search for --check-index has found, if anything.
func (j *job) reportIndices() error {
	if !j.options.CheckIndex {
		return nil
	}
	var indices []options.NarrowIndex
	if err := json.Unmarshal([]byte(os.Getenv(options.IndicesVariable)), &indices); err != nil {
		return exitError{exit.BadInput, fmt.Errorf("--check-index works only through `cclgen run`: %w", err)}
	}
	if len(indices) == 0 {
		return nil
	}
	found := &cclgenrt.CheckError{}
	for _, index := range indices {
		found.Findings = append(found.Findings, cclgenrt.Finding{
			Rule: "int-index",
			Message: "an index into global memory is computed in 32 bits, and overflows at large sizes; " +
				"cast an operand to int64_t before the arithmetic, and keep the result in one",
			Ranks:  []int{},
			Places: []cclgenrt.Place{placeAt(index.Computed, "the 32-bit value"), placeAt(index.Used, "its use in an address, a bound or a count")},
		})
	}
	return indexError{found}
}

func placeAt(at options.SourceLine, what string) cclgenrt.Place {
	file := filepath.Base(at.File)
	return cclgenrt.Place{Rank: -1, What: what, File: file, Line: at.Line, Stack: []string{fmt.Sprintf("%s:%d", file, at.Line)}}
}

// indexText says what a PASS tells of 32-bit indices.
func (r *report) indexText() string {
	switch {
	case r.Kernel.CheckIndex:
		return "  index: no 32-bit index into global memory was found\n"
	case r.Check:
		return "  index: small sizes cannot show a 32-bit index that overflows; add --check-index to search for one\n"
	}
	return ""
}
