package cases

import (
	"fmt"
	"math"
	"slices"

	"github.com/cclgen/cclgen/internal/harness/fill"
	"github.com/cclgen/cclgen/internal/program"
)

// deriveTies makes the values that are ranked or compared equal to each other, and to the constants that they meet.
func (d *deriver) deriveTies() {
	bounds := map[program.ValueID][]float64{}
	add := func(integers bool, constants []float64, operands ...*program.Expr) {
		for id, r := range d.trace(operands...) {
			if in := &d.inputs[id]; in.isFree() && !r.summed && !r.multiplied && (in.isFloat() || integers) {
				bounds[id] = append(bounds[id], constants...)
			}
		}
	}
	for _, id := range d.needed {
		if v := d.value(id); v.Op.Effect() == program.Locates {
			add(true, nil, operand(v.Args[0]))
		}
	}
	for _, c := range d.conditions {
		switch x := c.Node; {
		case x == nil || testedInfinity(x) != nil || isNaNTest(d.program, x):
		case x.Fn.IsComparison():
			add(false, d.constantOperands(x), x.Args...)
		case c.Test == program.FnNeq: // a float that is taken for true or false
			add(false, []float64{0}, x.Args[c.Left])
		}
	}
	for _, id := range sorted(bounds) {
		d.addTies(id, bounds[id])
	}
}

func (d *deriver) addTies(id program.ValueID, bounds []float64) {
	in := &d.inputs[id]
	_, deviation := moments(in.typical)
	step := math.Exp2(math.Round(math.Log2(deviation)))
	if !(step > 0) || !in.isFloat() && (in.hi-in.lo <= 32 || max(-in.lo, in.hi) > 1<<53) {
		return
	}
	bounds = slices.DeleteFunc(bounds, func(bound float64) bool {
		return !(in.lo <= bound && bound < in.hi) ||
			!d.staysFinite(d.rehearse(alterations{id: func(x float64) float64 { return x + truth(x == in.typical[0])*(bound-x) }}))
	})
	for _, offset := range []float64{0, step / 2} { // the second grid has no 0
		grid := func(x float64) float64 {
			v := math.Round((x-offset)/step)*step + offset // which also makes -0 a 0
			if v < in.lo || v == 0 && in.lo == 0 {
				v += step
			} else if v >= in.hi {
				v -= step
			}
			return v
		}
		if !d.staysFinite(d.rehearse(alterations{id: grid})) {
			continue
		}
		d.cases[program.CaseTies].add(id, fmt.Sprintf("%s in steps of %v", in.Name, step), func(at draw) (fill.Change, error) {
			return fill.Change{Map: func(x float64, index int64) float64 {
				if word := fill.Random(at.key, index); word%8 == 0 && len(bounds) > 0 {
					return bounds[word/8%uint64(len(bounds))]
				}
				return grid(x)
			}}, nil
		})
		return
	}
}
