package cases

import (
	"fmt"
	"math"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
)

// drowned is the share of a sum below which a term is lost in the roundings of 16-bit floats.
const drowned = 1.0 / 32

// deriveBalanced raises the terms that the ordinary inputs drown, as a GEMM of large weights does a residual or a bias.
func (d *deriver) deriveBalanced() {
	if !slices.ContainsFunc(d.program.Outputs, func(out program.Output) bool { return out.Type.DType.IsNarrow() }) {
		return
	}
	goals := map[string][]*goal{} // by their inputs, since scaling those of another may undo the gain
	for _, id := range d.needed {
		d.value(id).Expr.Walk(func(x *program.Expr) {
			if x.Fn != program.FnAdd && x.Fn != program.FnSub || !x.DType.IsFloat() || len(d.constantOperands(x)) > 0 {
				return
			}
			for i, term := range x.Args {
				other := x.Args[1-i]
				share := func(r *rehearsal) float64 { return magnitude(r.nodes[term]) / magnitude(r.nodes[other]) }
				if usual := share(d.ordinary); usual > 0 && usual < drowned {
					g := &goal{progress: share, routes: d.trace(term)}
					inputs := fmt.Sprint(sorted(g.routes))
					goals[inputs] = append(goals[inputs], g)
				}
			}
		})
	}
	powers := map[program.ValueID]int{}
	for _, alike := range goals {
		found := d.search(alike, 1, mostDoublings)
		for id := range found.inputs {
			for _, power := range found.powers {
				powers[id] = max(powers[id], power)
			}
		}
	}
	altered := alterations{}
	for _, id := range sorted(powers) {
		factor := math.Ldexp(1, powers[id])
		if altered[id] = func(x float64) float64 { return x * factor }; !d.staysFinite(d.rehearse(altered)) {
			delete(altered, id)
			continue
		}
		d.cases[program.CaseBalanced].add(id, fmt.Sprintf("%s times 2^%d", d.inputs[id].Name, powers[id]), everywhere(altered[id]))
	}
}

// deriveOffset moves the inputs off zero whose long sums are otherwise too near it to matter, as a norm's mean is.
func (d *deriver) deriveOffset() {
	moved := map[program.ValueID]bool{}
	for _, id := range d.needed {
		v := d.value(id)
		adds := v.Op == program.OpReduce && (v.Reduce == program.Sum || v.Reduce == program.Mean) && d.extent(v.Over) >= longSum
		if !adds && v.Op.Effect() != program.Normalizes {
			continue
		}
		if mean, deviation := moments(d.ordinary.stored[v.Args[0]]); !(math.Abs(mean) < deviation/3) {
			continue
		}
		for input, r := range d.trace(operand(v.Args[0])) {
			if in := &d.inputs[input]; in.isFree() && in.isFloat() && in.lo < 0 && in.hi > 0 && !r.multiplied && !r.follows {
				moved[input] = true
			}
		}
	}
	for _, id := range sorted(moved) {
		offset := magnitude(d.inputs[id].typical)
		move := func(x float64) float64 { return x + offset }
		if d.staysFinite(d.rehearse(alterations{id: move})) {
			d.cases[program.CaseOffset].add(id, fmt.Sprintf("%s plus %.3g", d.inputs[id].Name, offset), everywhere(move))
		}
	}
}
