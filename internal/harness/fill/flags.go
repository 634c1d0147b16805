package fill

import (
	"math"

	"github.com/cclgen/cclgen/internal/program"
)

// flags draws the terms of a partial any or all. Fair coins would make nearly every result the same.
func (s *source) flags(layout program.Layout, b *program.Binding) {
	_, terms := b.Term(layout, 0)
	ones := math.Pow(0.5, 1/float64(terms))
	if layout.Partials[0].Reduce == program.Any {
		ones = 1 - ones
	}
	s.floats = func(dst []float64, first int64) {
		for i := range dst {
			dst[i] = 0
			if unit(s.key.at(first+int64(i))) < ones {
				dst[i] = 1
			}
		}
	}
}
