package gpu

import (
	"fmt"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// scope is a block of code that is being written. A value is defined in the outermost scope
// that has all that it depends on, and a block joins its parent only when it is closed, so what was
// hoisted out of a loop precedes it.
type scope struct {
	parent *scope
	depth  int
	lines  []string
	known  map[string]string // variables, by the text of their value
	names  *ir.Names

	loop   *ir.Loop // of the host, whose body this is
	hoists bool     // pointers that the loop does not move are defined before it

	isLane bool // the loop over a pack's lanes, or a scope inside one
	inPack bool // a scope in which `at` and `W` name the current pack
}

func (s *scope) open() *scope {
	return &scope{parent: s, depth: s.depth + 1, known: map[string]string{}, names: s.names, isLane: s.isLane, inPack: s.inPack}
}

func (s *scope) addf(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// let returns a variable with the given value, and defines it if this scope has none yet.
func (s *scope) let(declaration, wanted, value string) string {
	if name, ok := s.known[value]; ok {
		return name
	}
	name := s.names.Claim(wanted)
	s.known[value] = name
	s.addf("%s %s = %s;", declaration, name, value)
	return name
}

// close adds the block to its parent.
func (s *scope) close(header, footer string) {
	parent := s.parent
	parent.lines = append(parent.lines, header)
	for _, line := range s.lines {
		parent.lines = append(parent.lines, "  "+line)
	}
	parent.lines = append(parent.lines, footer)
}

func (s *scope) text() string { return strings.Join(s.lines, "\n") }

func deeper(a, b *scope) *scope {
	if b.depth > a.depth {
		return b
	}
	return a
}

func (s *scope) addLines(text string) { s.lines = append(s.lines, strings.Split(text, "\n")...) }
