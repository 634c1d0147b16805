package results

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/runtime/result"
)

var testProgram = regexp.MustCompile(`\b([a-z][a-z_0-9]*)_perf(?:_mpi)?\b`)

// testIn finds a test program's name in a command line, and gives it without "_perf".
func testIn(command string) string {
	matches := testProgram.FindAllStringSubmatch(command, -1)
	if matches == nil {
		return ""
	}
	return matches[len(matches)-1][1] // earlier ones may be folders
}

// identify says which test ran. Old logs do not name it, so the figures must, and failing them the file's name.
func (r *run) identify(fileName string) (string, error) {
	if r.test != "" {
		return r.test, nil
	}
	fitting := slices.DeleteFunc(slices.Clone(result.Collectives), func(c string) bool { return !r.fits(c) })
	if len(fitting) == 1 {
		return fitting[0], nil
	}
	if named := collectiveIn(fileName); named != "" && (len(fitting) == 0 || slices.Contains(fitting, named)) {
		return named, nil
	}
	if len(fitting) == 0 {
		return "", fmt.Errorf("the log does not name its test, and its figures fit no collective on %d ranks; is the list of devices whole?", r.ranks)
	}
	return "", fmt.Errorf("the log does not name its test, which may be %s; put the name in the file's, as in %s.log",
		strings.Join(fitting, " or "), fitting[0])
}

// collectiveIn finds the longest name of a collective in a file's name, so reduce_scatter is not reduce.
func collectiveIn(fileName string) (found string) {
	bare := strings.NewReplacer("_", "", "-", "").Replace
	for _, collective := range result.Collectives {
		if strings.Contains(bare(strings.ToLower(fileName)), bare(collective)) && len(collective) > len(found) {
			found = collective
		}
	}
	return found
}

var typeBits = regexp.MustCompile(`^(?:u?int|bfloat|float|fp|f)(8|16|32|64)`)

// elementSize is 0 for a type that is not known.
func elementSize(name string) int64 {
	if match := typeBits.FindStringSubmatch(name); match != nil {
		name = match[1]
	}
	return map[string]int64{"8": 1, "16": 2, "32": 4, "64": 8, "half": 2, "float": 4, "double": 8}[name]
}

// fits reports whether the collective would print the run's largest row.
func (r *run) fits(collective string) bool {
	m := slices.MaxFunc(r.measures, func(a, b measure) int { return cmp.Compare(a.Bytes, b.Bytes) })
	hasOp, hasRoot := m.Op != "" && m.Op != "none", m.Root != nil && *m.Root >= 0
	// sendrecv prints an op in some versions, though it reduces nothing.
	if hasOp != result.Reduces(collective) && collective != result.SendRecv || hasRoot != result.HasRoot(collective) {
		return false
	}
	blocks := int64(1)
	if result.HasBlocks(collective) {
		blocks = int64(r.ranks)
	}
	if size := elementSize(m.Type); size != 0 && m.Count*size*blocks != m.Bytes {
		return false
	}
	checked := func(inPlace bool) bool {
		return slices.ContainsFunc(r.measures, func(m measure) bool {
			return m.InPlace == inPlace && (m.Verdict != result.Unchecked || m.needsFooter)
		})
	}
	neverCheckedInPlace := collective == result.AllToAll || collective == result.SendRecv
	if checked(false) && checked(true) == neverCheckedInPlace {
		return false
	}
	return r.fitsBusFactor(collective)
}
