package fill

import (
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

// Change alters some elements of a generated input: it draws them from another Fill, passes them through Map, or both.
type Change struct {
	Fill *program.Fill
	Pos  program.Pos // of Fill
	Map  func(x float64, index int64) float64
	At   []Places // an element must be in all of them
}

// Places clears the hit of each element, from a flat index on, that is not among them.
type Places func(hits []bool, first int64)

// apply takes the source of the change's Fill, if it has one.
func (s *source) apply(c Change, other *source) {
	if other == nil {
		other = &source{}
	}
	if s.dtype.IsFloat() {
		s.floats = changed(s.floats, other.floats, c.Map, c.At, func(room *scratch) []float64 { return room.floats[:] })
		return
	}
	var mapInt func(int64, int64) int64
	if c.Map != nil {
		mapInt = func(n, index int64) int64 { return tensor.ToInt(s.dtype, c.Map(s.real(n), index)) }
	}
	s.ints = changed(s.ints, other.ints, mapInt, c.At, func(room *scratch) []int64 { return room.ints[:] })
}

func changed[T any](ordinary, other func([]T, int64), through func(T, int64) T, at []Places,
	spare func(*scratch) []T) func([]T, int64) {
	return func(dst []T, first int64) {
		room := scratches.Get().(*scratch)
		defer scratches.Put(room)
		hits, from := room.hits[:len(dst)], dst
		repeat(hits, true)
		for _, places := range at {
			places(hits, first)
		}
		ordinary(dst, first)
		if other != nil {
			from = spare(room)[:len(dst)]
			other(from, first)
		}
		for i, hit := range hits {
			if hit && through != nil {
				dst[i] = through(from[i], first+int64(i))
			} else if hit {
				dst[i] = from[i]
			}
		}
	}
}
