package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/runtime/result"
)

var (
	testProgram = regexp.MustCompile(`^([a-z][a-z_0-9]*)_perf(?:_mpi)?$`)
	testFlag    = regexp.MustCompile(`^(?:-[befgtnwcdoi]\d*[KMG]?|--(?:minbytes|maxbytes|ngpus)\b.*)$`)
	starter     = regexp.MustCompile(`(?:[$%+]|mpirun|mpiexec|srun)$`) // a prompt, a shell's trace or a launcher
)

const unnamedTest = "unnamed test"

// testOf gives a test program's name without "_perf". It is empty for another program.
func testOf(program string) string {
	if match := testProgram.FindStringSubmatch(path.Base(program)); match != nil {
		return match[1]
	}
	return ""
}

// commandIn finds the test that a line starts. Builds, listings and libraries have such names too, but pass no flags.
func commandIn(words []string) string {
	for i, word := range words {
		test := testOf(strings.TrimLeft(word, `"'`))
		if test == "" {
			continue
		}
		if i+1 < len(words) && slices.ContainsFunc(words[i+1:], testFlag.MatchString) && words[i+1][0] == '-' ||
			i+1 == len(words) && collectiveOf(test) != "" && slices.ContainsFunc(words[:i], starter.MatchString) {
			return test
		}
	}
	return ""
}

// testNamed turns rccl-tests' ReduceScatter into reduce_scatter.
func testNamed(name string) string {
	name = strings.ToLower(name)
	if collective := collectiveIn(name); bare(collective) == bare(name) {
		return collective
	}
	return name
}

// collectiveOf is empty for a test that is no plain collective.
func collectiveOf(test string) string {
	if slices.Contains(result.Collectives, test) {
		return test
	}
	return ""
}

// identify says which test ran. Old logs do not name it, so the figures must, with the help of a command line
// and then of the file's name.
func (r *run) identify(fileName string, givenRanks int) (string, error) {
	if r.test != "" {
		return r.test, nil
	}
	commands := slices.Compact(slices.Sorted(slices.Values(r.commands)))
	if len(commands) == 1 && (collectiveOf(commands[0]) == "" || len(r.measures) == 0) {
		return commands[0], nil
	}
	named := collectiveIn(fileName)
	if len(r.measures) == 0 {
		return cmp.Or(named, unnamedTest), nil
	}
	fitting := slices.DeleteFunc(slices.Clone(result.Collectives), func(c string) bool { return !r.fits(c) })
	for _, ranks := range append(r.devices.stated(), givenRanks) {
		fitting = preferring(fitting, func(c string) bool { return r.counts(c).has(ranks) })
	}
	fitting = preferring(fitting, func(c string) bool { return slices.Contains(commands, c) })
	fitting = preferring(fitting, func(c string) bool { return c == named })
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(fitting) > 1:
		return "", fmt.Errorf("the log does not name its test, which may be %s; put the name in the file's, as in %s.log",
			strings.Join(fitting, " or "), fitting[0])
	case len(commands) == 1:
		return commands[0], nil
	case named != "":
		return named, nil
	}
	return "", errors.New("the log does not name its test, and its figures fit no collective; put the test's command line above the table")
}

// preferring keeps the tests that a clue points to, if there are any.
func preferring(tests []string, clue func(string) bool) []string {
	if !slices.ContainsFunc(tests, clue) {
		return tests
	}
	return slices.DeleteFunc(tests, func(test string) bool { return !clue(test) })
}

var bare = strings.NewReplacer("_", "", "-", "").Replace

// collectiveIn finds the longest name of a collective in a file's name, so reduce_scatter is not reduce.
func collectiveIn(fileName string) (found string) {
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
	if size := elementSize(m.Type); size != 0 && !result.HasBlocks(collective) && m.Count*size != m.Bytes {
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
	return !r.counts(collective).isEmpty()
}
