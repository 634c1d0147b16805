package cases

import (
	"fmt"
	"math"
	"slices"

	"github.com/cclgen/cclgen/internal/harness/fill"
	"github.com/cclgen/cclgen/internal/program"
)

// seeks returns 1 for a step that looks for the largest of its terms, -1 for the smallest, and otherwise 0.
func seeks(v *program.Value) int {
	switch {
	case v.Reduce == program.Max || v.Reduce == program.Any || v.Op.Effect() == program.Locates:
		return 1
	case v.Reduce == program.Min || v.Reduce == program.All:
		return -1
	}
	return 0
}

// oneSigned returns a map that gives all of an input's values a sign, away from zero, or nil if its fill has none such.
func (in *input) oneSigned(sign int) func(float64) float64 {
	s := float64(sign)
	if max(s*in.lo, s*in.hi) <= 0 || min(s*in.lo, s*in.hi) > 0 {
		return nil
	}
	if !in.isFloat() {
		return func(x float64) float64 { return min(max(s*(math.Abs(x)+1), in.lo), in.hi) }
	}
	gap := 2 * magnitude(in.typical)
	return func(x float64) float64 { return s * (math.Abs(x) + gap) }
}

// deriveOneSign keeps the terms of every maximum below 0, or those of every minimum above it, where a fold that starts
// from 0 is wrong. A softmax shows that only at the large scale.
func (d *deriver) deriveOneSign(name string, sought int, large scaling) {
	signs := map[program.ValueID]int{}
	for _, id := range d.needed {
		if v := d.value(id); seeks(v) == sought {
			for input, r := range d.trace(operand(v.Args[0])) {
				if !r.follows {
					r.sign *= -sought
				}
				if signs[input] == 0 && r.sign != 0 && d.inputs[input].isFree() && d.inputs[input].oneSigned(r.sign) != nil {
					signs[input] = r.sign
				}
			}
		}
	}
	for power := large.power; power >= 0 && len(signs) > 0; power-- {
		altered, doubled := alterations{}, alterations{}
		for id, sign := range signs {
			signed, factor := d.inputs[id].oneSigned(sign), math.Ldexp(1, power*int(truth(large.inputs[id])))
			altered[id] = func(x float64) float64 { return signed(x) * factor }
			doubled[id] = func(x float64) float64 { return 2 * signed(x) * factor }
		}
		if !d.staysFinite(d.rehearse(altered)) || !d.staysFinite(d.rehearse(doubled)) {
			continue
		}
		for _, id := range sorted(signs) {
			text := d.inputs[id].Name + map[int]string{-1: " below 0", 1: " above 0"}[signs[id]]
			if large.inputs[id] && power > 0 {
				text += fmt.Sprintf(" and times 2^%d", power)
			}
			d.cases[name].add(id, text, everywhere(altered[id]))
		}
		return
	}
}

// The shortest lines that get peaks. In shorter ones, every element matters with the ordinary inputs.
const (
	longSearch = 8
	longSum    = 256
)

// peak is how the folds that an input reaches can be made to depend on single elements.
type peak struct {
	axes     []string
	sign     int
	searched bool // only the highest peak of a line shows
	tested   bool // by any or all, which must find nothing else
	power    int  // of two, by which a peak must stand out to overflow an exponential whose maximum has missed it
}

// derivePeaks puts outliers at the ends of the ranks' blocks, where a fold loses a term that is otherwise one of thousands.
func (d *deriver) derivePeaks(large scaling) {
	peaks := map[program.ValueID]*peak{}
	for _, id := range d.needed {
		v := d.value(id)
		axes, sought := v.Over, seeks(v)
		if v.Op.Effect() != program.Folds { // every term of a scan shows anyway
			axes = v.Spans()
		}
		if n := d.extent(axes); v.Op.Effect() == program.Contracts || v.Reduce == program.Prod || n < longSearch || sought == 0 && n < longSum {
			continue
		}
		for input, r := range d.trace(operand(v.Args[0])) {
			in := &d.inputs[input]
			if r.multiplied || r.follows || !in.isFree() || !in.isFloat() ||
				slices.ContainsFunc(axes, func(axis string) bool { return !slices.Contains(in.Type.Axes, axis) }) {
				continue
			}
			if peaks[input] == nil || sought != 0 && !peaks[input].searched {
				peaks[input] = &peak{axes: axes, sign: r.sign * sought, searched: sought != 0, tested: v.Reduce.IsLogical() && r.sign != 0}
			}
		}
	}
	for _, id := range sorted(peaks) {
		if peaks[id].searched && large.inputs[id] {
			peaks[id].power = large.power
		}
		d.addPeaks(id, peaks[id])
	}
}

func (d *deriver) addPeaks(id program.ValueID, p *peak) {
	in, c := &d.inputs[id], d.cases[program.CasePeaks]
	height, found := d.height(id, p)
	if !found {
		return
	}
	if floor := in.oneSigned(-p.sign); p.tested && floor != nil && d.staysFinite(d.rehearse(alterations{id: floor})) {
		c.changes[id] = append(c.changes[id], everywhere(floor))
	}
	l := d.linesOf(id, p.axes, 1)
	if p.searched {
		c.Calls = max(c.Calls, l.calls())
	}
	c.add(id, fmt.Sprintf("%.3g at the ends of the blocks of %s", height, in.Name), func(at draw) (fill.Change, error) {
		places := l.allEdges
		if p.searched {
			places = l.oneEach(at)
		}
		return fill.Change{Map: func(float64, int64) float64 { return height }, At: []fill.Places{places}}, nil
	})
}

// height returns a value far beyond an input's ordinary ones, with a sign that its fill has.
func (d *deriver) height(id program.ValueID, p *peak) (float64, bool) {
	in := &d.inputs[id]
	s := 1.0
	if p.sign < 0 || p.sign == 0 && in.hi <= 0 {
		s = -1
	}
	largest := max(-slices.Min(in.typical), slices.Max(in.typical))
	heights := []float64{s * math.Ldexp(largest, max(p.power+1, 4)), s * 16 * largest, s * 4 * largest}
	if max(s*in.lo, s*in.hi) <= 0 { // the way leads toward 0, and must not cross it
		heights = []float64{-s * max(min(math.Abs(in.lo), math.Abs(in.hi)), largest/(1<<16))}
	}
	for _, height := range heights {
		peaked := func(x float64) float64 { return x + truth(x == in.typical[0])*(2*height-x) }
		if d.staysFinite(d.rehearse(alterations{id: peaked})) {
			return height, true
		}
	}
	return 0, false
}
