package intindex

import (
	"slices"
	"strconv"
)

// trait is a set of things that may be true of a value.
type trait uint

const (
	sized      trait = 1 << iota // depends on a size of the recipe
	ofGrid                       // depends on blockIdx or gridDim
	loaded                       // was read from global memory
	gridExtent                   // is gridDim, so adding it strides over the grid
	fixed                        // is a constant or blockDim
	long                         // is a product that may reach an extent
	vast                         // is a product of two extents, or the length of a flat tensor
	rowOffset                    // holds a kernel's 64-bit product with a size
	onChip                       // points to shared memory or to a variable
	tensor                       // points into an argument of NAME_mpi, or into device memory that it has allocated

	growth = sized | ofGrid | loaded
)

// smallFactor is the greatest constant that does not make a product long: it counts fields or warps.
const smallFactor = 16

// wrap is a line whose 32-bit result may overflow. Unless it is vast, it is harmless as the row or the
// column of a 64-bit offset.
type wrap struct {
	at     Position
	isVast bool
}

// value is what is known of an integer or a pointer.
type value struct {
	traits trait
	wraps  []wrap
	cells  []string // the variables, fields and functions that it may point to
}

func (v value) has(t trait) bool { return v.traits&t != 0 }

func (v value) with(t trait) value {
	v.traits |= t
	return v
}

func (v value) without(t trait) value {
	v.traits &^= t
	return v
}

func (v value) join(w value) value {
	return value{v.traits | w.traits, union(v.wraps, w.wraps), union(v.cells, w.cells)}
}

// covers says whether joining w would add nothing.
func (v value) covers(w value) bool {
	both := v.join(w)
	return both.traits == v.traits && len(both.wraps) == len(v.wraps) && len(both.cells) == len(v.cells)
}

// onlyVast drops the wraps that a 64-bit offset makes harmless.
func (v value) onlyVast() value {
	v.wraps = slices.DeleteFunc(slices.Clone(v.wraps), func(w wrap) bool { return !w.isVast })
	return v
}

func union[T comparable](a, b []T) []T {
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(slices.Clip(a), item)
		}
	}
	return a
}

// arithmetic gives the result of a statement with two integer operands.
func (f *frame) arithmetic(s statement) value {
	a, b := f.read(s.operands[0]), f.read(s.operands[1])
	result := a.join(b).without(fixed | gridExtent).with(a.traits & b.traits & fixed)
	constant, err := strconv.ParseInt(s.operands[1], 10, 64)
	isConstant, isNarrow := err == nil, f.kinds[s.result] == narrow
	if s.operator == "<<" || s.operator == ">>" {
		constant = 1 << min(max(constant, 0), 62)
	}
	isSmall := isConstant && constant <= smallFactor

	switch s.operator {
	case "*", "<<":
		scale := productScale(a, b, isSmall)
		result = result.with(scale)
		switch {
		case isNarrow && scale != 0:
			return result.wrapped(f.at(s), scale)
		case isSmall:
			return result.with(a.traits & gridExtent)
		case !isNarrow && f.onDevice && !a.has(fixed) && !b.has(fixed) && result.has(sized):
			f.excuse(result)
			return result.with(rowOffset)
		}
	case "+":
		if isNarrow && (a.has(gridExtent) || b.has(gridExtent)) {
			return result.wrapped(f.at(s), long)
		}
		if !isNarrow {
			result.wraps = union(f.asColumn(a, b).wraps, f.asColumn(b, a).wraps)
		}
	case "-":
		if a.has(long|vast) && b.has(long|vast) { // what is left of an offset, as in i - row * hidden
			return value{traits: result.traits & growth}
		}
		if !isNarrow && !b.has(fixed|long|vast) { // what is left for a last chunk, which a minimum then bounds
			return result.without(vast)
		}
	case "/", "%", ">>", "&", "MIN_EXPR":
		if isConstant && constant >= 0 && s.operator != "/" && s.operator != ">>" {
			return value{}
		}
		if s.operator == "MIN_EXPR" || s.operator == "&" || isSmall {
			return result
		}
		result = result.without(long | vast | rowOffset)
		if b.has(sized) { // taking an index apart shows that it spans several axes
			for _, w := range a.wraps {
				result = result.wrapped(w.at, vast)
			}
		}
	case "<", "<=", ">", ">=", "==", "!=":
		f.bound(s)
		return value{}
	}
	return result
}

// productScale says how large a product may be: long, vast or neither.
func productScale(a, b value, isSmall bool) trait {
	switch {
	case a.has(sized) && b.has(growth), b.has(sized) && a.has(growth):
		return vast
	case !isSmall && (a.has(sized|ofGrid) || b.has(sized|ofGrid)):
		return long
	}
	return 0
}

func (v value) wrapped(at Position, scale trait) value {
	return v.join(value{wraps: []wrap{{at, scale&vast != 0}}})
}

// asColumn returns what remains to be feared of v once it is added to base.
func (f *frame) asColumn(v, base value) value {
	if !base.has(rowOffset) {
		return v
	}
	if base.has(ofGrid | loaded) {
		f.excuse(v)
	}
	return v.onlyVast()
}

// excuse notes that v counts along one axis of a larger tensor, so that it may also index a vector.
func (f *frame) excuse(v value) {
	for _, w := range v.wraps {
		if !w.isVast {
			f.excused[w] = true
		}
	}
}
