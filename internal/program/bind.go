package program

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

const (
	maxRanks  = 1 << 20
	maxChunks = 1024

	// MaxElements bounds a tensor. It leaves room to count bytes, and to add a few such counts, in an int64.
	MaxElements = 1 << 56
)

// LeftOut is what a generated package gives for a size that its caller may have forgotten. Bind refuses it.
const LeftOut = math.MinInt64

// Bind gives every size its value for a rank count. A size in given keeps that value, whatever the
// recipe says; the others take their defaults, which follow the given ones. A fixed size may be given only
// with the value that it has anyway.
func (p *Program) Bind(ranks int, given map[string]int64) (*Binding, error) {
	return p.BindBlocks(ranks, given, nil)
}

// BindBlocks is Bind with the length of every block of some splits. Their keys are "axis", or "axis.dim"
// for an axis that is split along several mesh dimensions. Blocks also give their axis its size.
func (p *Program) BindBlocks(ranks int, given map[string]int64, blocks map[string][]int64) (*Binding, error) {
	if ranks < 1 || ranks > maxRanks {
		return nil, fmt.Errorf("cannot run on %d ranks: use 1 to %d", ranks, maxRanks)
	}
	s := newSizer(p, ranks)
	if err := s.take(given); err != nil {
		return nil, err
	}
	tables, err := s.takeBlocks(blocks)
	if err != nil {
		return nil, err
	}
	b, set := &Binding{Ranks: ranks, Sizes: s.values, Blocks: tables}, maps.Clone(s.values)
	if b.Mesh, err = s.layMesh(); err != nil {
		return nil, p.misfit(ranks, set, err)
	}
	for _, size := range p.Sizes {
		value, err := s.size(size.Name)
		if err != nil {
			return nil, err
		}
		if claimed, ok := s.claimed[size.Name]; ok && claimed != value {
			return nil, p.ErrorAt(size.Pos, "size %s is fixed, at %d here, but is given as %d: "+
				"make the tensors, blocks and other sizes agree with it, or move it from fixed to sizes", size.Name, value, claimed)
		}
	}
	for _, value := range p.Values {
		for _, rule := range value.Rules() {
			if err := s.check(rule); err != nil {
				return nil, p.ErrorAt(value.Pos, "%s: %v", value.Step(), err)
			}
		}
	}
	if err := p.dealBlocks(b); err != nil {
		return nil, err
	}
	return b, nil
}

func sortedKeys[K ~string, V any](m map[K]V) []K {
	keys := make([]K, 0, len(m))
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// take accepts the caller's sizes. It also accepts the true rank count, so that the sizes of one
// binding can be given to another.
func (s *sizer) take(given map[string]int64) error {
	for _, name := range sortedKeys(given) {
		value := given[name]
		switch {
		case name == Ranks:
			if value != s.values[Ranks] {
				return fmt.Errorf("size %q is the rank count, %d, and cannot be set to %d", name, s.values[Ranks], value)
			}
		case s.declared(name) == nil:
			return fmt.Errorf("unknown size %q: %s", name, s.program.listSizes())
		case value == LeftOut:
			return fmt.Errorf("size %s is left out of Sizes, or 0: set it, or start from DefaultSizes(), after which it may be 0", name)
		case value < 0:
			return fmt.Errorf("size %s is %d: a size must be 0 or more", name, value)
		}
		s.given(name)[name] = value
	}
	return nil
}

func (p *Program) listSizes() string {
	names := p.SettableSizes()
	if len(names) == 0 {
		return p.Name + " has no sizes"
	}
	return "the sizes of " + p.Name + " are " + strings.Join(names, ", ")
}

// placedError is a fault of the sizes that shows at one place in the recipe.
type placedError struct {
	source string
	pos    Pos
	cause  string
	kind   error // for errors.Is, or nil
}

// ErrorAt returns a fault of the sizes that shows at pos.
func (p *Program) ErrorAt(pos Pos, format string, args ...any) error {
	return &placedError{source: p.Source, pos: pos, cause: fmt.Sprintf(format, args...)}
}

func (e *placedError) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.source, e.pos.Line, e.pos.Column, e.cause)
}

func (e *placedError) Unwrap() error { return e.kind }

// Place lets a caller that has the recipe's text show the line.
func (e *placedError) Place() (pos Pos, cause string) { return e.pos, e.cause }
