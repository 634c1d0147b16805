package e2e

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/toolchain"
)

// All the mutants of a source share one binary: each edit is behind a switch, and a run turns on the
// one that mutantVariable names. Edits only insert text, within a line, so they nest and keep the
// source's line numbers.
const mutantVariable = "CCLGEN_TEST_MUTANT"

// The switch is not instrumented, since a kernel may not read host memory.
const schemataPrelude = `#include <cstdlib>
#include "cclgen_cpu.h"
__attribute__((noinline, no_sanitize("address", "thread", "undefined"))) static int mutant() {
  static const char* const text = std::getenv("` + mutantVariable + `");
  static const int chosen = text ? std::atoi(text) : 0;
  return chosen;
}
[[maybe_unused]] static bool on_rank(int rank) {
  int device = -1;
  cclgen_cpu_get_device(&device, {});
  return device == rank;
}
[[maybe_unused]] alignas(256) static float pageable[1 << 12];
#line 1
`

// An edit wraps the first group of its pattern. ON stands for the switch.
type edit struct{ pattern, open, close string }

// dropping skips the statement that starts at the group.
func dropping(pattern string) edit { return edit{pattern, "if (!(ON)) ", ""} }

// adding runs statements ahead of the one that starts at the group.
func adding(pattern, statements string) edit {
	return edit{pattern, "if (ON) { " + statements + " } ", ""}
}

// changing gives the expression in the group another value.
func changing(pattern, value string) edit { return edit{pattern, "(ON ? (" + value + ") : (", "))"} }

// A fault describes mutants. Its text is CUDA's, and is respelled for HIP.
type fault struct {
	name     string
	edits    []edit
	each     bool     // every match of the one edit, if any, is a mutant; otherwise patterns match once
	only     string   // a further condition, such as on_rank(1)
	flags    []string // of the run, in place of the subject's
	env      string   // a variable of the run, as NAME=value
	rules    string   // the expected rule, or several if the order of events decides between them
	blames   []string // each must match a statement that the finding points at
	stepless bool     // the places are outside any step of the recipe
	early    bool     // it lets a kernel read what has not arrived
	races    bool     // it also leaves the streams unordered, which may be found first
}

type mutant struct {
	fault
	id int
}

type insertion struct {
	at, order int
	text      string
}

func respell(text string, dialect toolchain.Backend) string {
	return strings.ReplaceAll(text, "cuda", string(dialect))
}

// schemata returns the source with every fault in it, and the mutants, numbered from 1.
func schemata(t *testing.T, source string, dialect toolchain.Backend, faults []fault) (string, []mutant) {
	t.Helper()
	var mutants []mutant
	var insertions []insertion
	insert := func(m mutant, e edit, match []int) {
		on := fmt.Sprintf("mutant() == %d && %s", m.id, cmp.Or(m.only, "true"))
		open := insertion{match[2], m.id, respell(strings.Replace(e.open, "ON", on, 1), dialect)}
		if strings.HasSuffix(e.open, "} ") {
			open.order = -m.id // ahead of any "if" that governs the statement itself
		}
		insertions = append(insertions, open, insertion{match[3], 0, e.close})
	}
	find := func(e edit) [][]int {
		return regexp.MustCompile(respell(e.pattern, dialect)).FindAllStringSubmatchIndex(source, -1)
	}
	for _, f := range faults {
		if f.each {
			for _, match := range find(f.edits[0]) {
				m := mutant{f, len(mutants) + 1}
				m.name = fmt.Sprintf("%s at line %d", f.name, 1+strings.Count(source[:match[2]], "\n"))
				insert(m, f.edits[0], match)
				mutants = append(mutants, m)
			}
			continue
		}
		m := mutant{f, len(mutants) + 1}
		for _, e := range f.edits {
			matches := find(e)
			require.Len(t, matches, 1, "%s: places that match %s", f.name, e.pattern)
			insert(m, e, matches[0])
		}
		mutants = append(mutants, m)
	}

	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Or(a.at-b.at, a.order-b.order) })
	edited, done := schemataPrelude, 0
	for _, i := range insertions {
		edited += source[done:i.at] + i.text
		done = i.at
	}
	return edited + source[done:], mutants
}

var endsStatement = regexp.MustCompile(`(^|[;{}])\s*(//.*)?$`)

// statementAt returns the statement that covers a line, counted from 1.
func statementAt(lines []string, line int) string {
	if line < 1 || line > len(lines) {
		return ""
	}
	first, last := line-1, line-1
	for first > 0 && !endsStatement.MatchString(lines[first-1]) {
		first--
	}
	for last < len(lines)-1 && !endsStatement.MatchString(lines[last]) {
		last++
	}
	return strings.Join(lines[first:last+1], "\n")
}
