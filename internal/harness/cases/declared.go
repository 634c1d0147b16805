package cases

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cclgen/cclgen/internal/harness/fill"
	"github.com/cclgen/cclgen/internal/program"
)

func (s setting) declare(declared program.Case) *Case {
	c := s.newCase(declared.Name)
	c.Params = maps.Clone(s.params)
	for _, name := range sorted(declared.Params) {
		c.Params[name] = declared.Params[name]
		c.describe(fmt.Sprintf("%s: %v", name, c.Params[name]))
	}
	for _, written := range declared.Changes {
		var lone *lines
		if written.Lone {
			lone = s.linesOf(written.Input, s.foldedAxes(written.Input), sparse)
			c.Calls = max(c.Calls, lone.calls())
		}
		c.add(written.Input, s.value(written.Input).Name+": "+written.Text, s.declaredChange(written, lone))
	}
	return c
}

func (s setting) declaredChange(written program.Change, lone *lines) change {
	input := s.value(written.Input)
	return func(d draw) (fill.Change, error) {
		made := fill.Change{Pos: written.Pos}
		if written.Fill == nil {
			made.Map = func(x float64, _ int64) float64 { return x * written.Scale }
		} else {
			other := *written.Fill
			other.Distinct, made.Fill = input.Fill.Distinct, &other
		}
		if written.Share > 0 {
			made.At = append(made.At, share(d.key, written.Share))
		}
		if lone != nil {
			made.At = append(made.At, lone.oneEach(d))
		}
		for wanted, id := range map[bool]*program.ValueID{true: written.Where, false: written.Unless} {
			if id != nil {
				m, err := newMask(d, input.Type, *id, wanted)
				if err != nil {
					return made, err
				}
				made.At = append(made.At, m.places)
			}
		}
		return made, nil
	}
}

// mask picks the elements of an input where an elementwise value is true, or where it is false.
type mask struct {
	setting
	id     program.ValueID
	wanted bool
	axes   []string // the input's
	run    int64    // so many neighbours in the input share an element of the mask
	reads  map[program.ValueID]fill.Tensor
}

func newMask(d draw, input program.Type, id program.ValueID, wanted bool) (m *mask, err error) {
	s := setting{d.of.program, d.of.binding, d.of.Params}
	m = &mask{setting: s, id: id, wanted: wanted, axes: input.Axes, run: 1, reads: map[program.ValueID]fill.Tensor{}}
	for i := len(m.axes) - 1; i >= 0 && !slices.Contains(s.value(id).Type.Axes, m.axes[i]); i-- {
		m.run *= s.binding.Sizes[m.axes[i]]
	}
	for _, source := range s.inputsBehind(id) {
		if m.reads[source], err = d.of.Input(source, d.seed, int(d.call)); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (m *mask) places(hits []bool, first int64) {
	firstRun := first / m.run
	n := int((first+int64(len(hits))-1)/m.run - firstRun + 1)
	coordinates := func(axis string) []float64 {
		stride := m.extent(m.axes[slices.Index(m.axes, axis)+1:])
		return generate(n, func(i int) float64 { return float64((firstRun + int64(i)) * m.run / stride % m.binding.Sizes[axis]) })
	}
	known := map[program.ValueID][]float64{}
	c := calculator{setting: m.setting, n: n, index: coordinates}
	c.read = func(id program.ValueID) []float64 {
		switch v := m.value(id); {
		case known[id] != nil:
		case v.Op == program.OpInput:
			known[id] = m.gather(id, n, coordinates)
		default:
			known[id] = converted(v.Type.DType, c.calculate(v.Expr))
		}
		return known[id]
	}
	truth := c.read(m.id)
	for i := range hits {
		hits[i] = hits[i] && (truth[(first+int64(i))/m.run-firstRun] != 0) == m.wanted
	}
}

// gather reads an input at n coordinates.
func (m *mask) gather(input program.ValueID, n int, coordinates func(string) []float64) []float64 {
	flat, values := make([]int64, n), make([]float64, n)
	for _, axis := range m.value(input).Type.Axes {
		for i, at := range coordinates(axis) {
			flat[i] = flat[i]*m.binding.Sizes[axis] + int64(at)
		}
	}
	for i, at := range flat {
		if i > 0 && at == flat[i-1] {
			values[i] = values[i-1]
		} else {
			m.reads[input].Numbers(values[i:i+1], at)
		}
	}
	return values
}
