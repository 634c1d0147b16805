package program

import (
	"fmt"
	"sort"
	"strings"
)

const (
	maxRanks    = 1 << 20
	maxChunks   = 1024
	maxElements = 1 << 56 // leaves room to count bytes, and to add a few such counts, in an int64
)

// Bind gives every size its value for a rank count. A size in given keeps that value, whatever the
// recipe says; the others take their defaults, which follow the given ones.
func (p *Program) Bind(ranks int, given map[string]int64) (*Binding, error) {
	return p.BindBlocks(ranks, given, nil)
}

// BindBlocks is Bind with the length of every block of some splits. Their keys are "axis", or "axis.dim"
// for an axis that is split along several mesh dimensions. Blocks also give their axis its size.
func (p *Program) BindBlocks(ranks int, given map[string]int64, blocks map[string][]int64) (*Binding, error) {
	if ranks < 1 || ranks > maxRanks {
		return nil, fmt.Errorf("cannot run on %d ranks: use 1 to %d", ranks, maxRanks)
	}
	s := &sizer{program: p, values: map[string]int64{Ranks: int64(ranks)}, open: map[string]bool{}}
	if err := s.take(given); err != nil {
		return nil, err
	}
	for _, size := range p.Sizes {
		if _, err := s.size(size.Name); err != nil {
			return nil, err
		}
	}
	b := &Binding{Ranks: ranks, Sizes: s.values, Blocks: map[Split][]int64{}}
	if err := s.layMesh(b); err != nil {
		return nil, err
	}
	for _, value := range p.Values {
		if err := s.checkValue(b, value); err != nil {
			return nil, p.errorAt(value.Pos, "%s: %v", value.Name, err)
		}
	}
	for _, split := range p.Splits() {
		_, parts := b.Coordinate(0, split.Dim)
		b.Blocks[split] = Deal(b.Sizes[split.Axis], parts)
	}
	return b, nil
}

// take accepts the caller's sizes. It also accepts the true rank count, so that the sizes of one
// binding can be given to another.
func (s *sizer) take(given map[string]int64) error {
	names := make([]string, 0, len(given))
	for name := range given {
		names = append(names, name)
	}
	sort.Strings(names)
	for _, name := range names {
		value := given[name]
		switch {
		case name == Ranks:
			if value != s.values[Ranks] {
				return fmt.Errorf("size %q is the rank count, %d, and cannot be set to %d", name, s.values[Ranks], value)
			}
		case s.declared(name) == nil:
			return fmt.Errorf("unknown size %q: %s", name, s.program.listSizes())
		case value < 0:
			return fmt.Errorf("size %s is %d: a size must be 0 or more", name, value)
		}
		s.values[name] = value
	}
	return nil
}

func (p *Program) listSizes() string {
	if len(p.Sizes) == 0 {
		return p.Name + " has no sizes"
	}
	names := make([]string, len(p.Sizes))
	for i, size := range p.Sizes {
		names[i] = size.Name
	}
	return "the sizes of " + p.Name + " are " + strings.Join(names, ", ")
}

func (s *sizer) layMesh(b *Binding) error {
	cells := int64(1)
	for _, dim := range s.program.Mesh {
		extent, err := s.eval(dim.Extent)
		if err != nil {
			return fmt.Errorf("mesh dimension %s: %w", dim.Name, err)
		}
		if extent < 1 || extent > int64(b.Ranks)/cells {
			return fmt.Errorf("mesh dimension %s is %d, which does not fit %d ranks", dim.Name, extent, b.Ranks)
		}
		cells *= extent
		b.Mesh = append(b.Mesh, MeshExtent{Name: dim.Name, Extent: int(extent)})
	}
	if cells != int64(b.Ranks) {
		return fmt.Errorf("the mesh has %d places for %d ranks", cells, b.Ranks)
	}
	return nil
}

// checkValue applies the rules on a value that depend on the sizes.
func (s *sizer) checkValue(b *Binding, value Value) error {
	shape, elements := b.Shape(value.Type), int64(1)
	for _, extent := range shape {
		extent = max(extent, 1)
		if extent > maxElements/elements {
			return fmt.Errorf("shape %v is too large to fit in memory (over 2^56 elements): use smaller sizes", shape)
		}
		elements *= extent
	}
	if value.Groups != nil {
		groups, err := s.eval(value.Groups)
		if err != nil {
			return err
		}
		if extent := b.Sizes[value.Axis]; groups < 1 || extent%groups != 0 {
			return fmt.Errorf("%s = %d does not divide into %d equal groups: use a divisor of %d as groups",
				value.Axis, extent, groups, extent)
		}
	}
	if value.Chunks != nil {
		chunks, err := s.eval(value.Chunks)
		if err != nil {
			return err
		}
		if chunks < 1 || chunks > maxChunks {
			return fmt.Errorf("chunks is %d: use 1 to %d", chunks, maxChunks)
		}
	}
	return nil
}

// placedError is a fault of the sizes that shows at one place in the recipe.
type placedError struct {
	source string
	pos    Pos
	cause  string
}

func (p *Program) errorAt(pos Pos, format string, args ...any) error {
	return &placedError{source: p.Source, pos: pos, cause: fmt.Sprintf(format, args...)}
}

func (e *placedError) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.source, e.pos.Line, e.pos.Column, e.cause)
}

// Place lets a caller that has the recipe's text show the line.
func (e *placedError) Place() (pos Pos, cause string) { return e.pos, e.cause }
