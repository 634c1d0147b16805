package cases

import (
	"fmt"
	"math"

	"github.com/cclgen/cclgen/internal/harness/fill"
	"github.com/cclgen/cclgen/internal/program"
)

// infinityTest is a node that compares a value with an infinity.
type infinityTest struct {
	tested   *program.Expr
	negative bool
}

func testedInfinity(x *program.Expr) *infinityTest {
	if len(x.Args) != 2 {
		return nil
	}
	for i, arg := range x.Args {
		test := infinityTest{tested: x.Args[1-i].Uncast()}
		if arg = arg.Uncast(); arg.Fn == program.FnNeg {
			arg, test.negative = arg.Args[0].Uncast(), true
		}
		if arg.Fn == program.FnInf {
			return &test
		}
	}
	return nil
}

func isNaNTest(p *program.Program, x *program.Expr) bool {
	return (x.Fn == program.FnEq || x.Fn == program.FnNeq) && p.ExprText(x.Args[0]) == p.ExprText(x.Args[1])
}

// deriveSpecials gives an input only the special values that the recipe tests it for. Elsewhere sound kernels differ
// on them, as fmaxf does by dropping a NaN.
func (d *deriver) deriveSpecials() {
	tested := map[string][]*program.Expr{}
	add := func(x *program.Expr, names ...string) {
		for _, name := range names {
			tested[name] = append(tested[name], x)
		}
	}
	for _, c := range d.conditions {
		if c.Node == nil || !c.Node.Fn.IsComparison() {
			continue
		}
		switch test := testedInfinity(c.Node); {
		case isNaNTest(d.program, c.Node):
			add(c.Node.Args[0], program.CaseNaN)
		case test == nil:
		case d.isMagnitude(test.tested) && c.Test != program.FnEq && c.Test != program.FnNeq:
			add(test.tested, program.CaseNaN, program.CaseInf, program.CaseMinusInf)
		case d.isMagnitude(test.tested):
			add(test.tested, program.CaseInf, program.CaseMinusInf)
		case test.negative:
			add(test.tested, program.CaseMinusInf)
		default:
			add(test.tested, program.CaseInf)
		}
	}
	toured := map[program.ValueID]bool{} // one value at every edge is enough
	for _, special := range []struct {
		name  string
		value float64
	}{{program.CaseNaN, math.NaN()}, {program.CaseInf, math.Inf(1)}, {program.CaseMinusInf, math.Inf(-1)}} {
		c, found := d.cases[special.name], d.trace(tested[special.name]...)
		for _, id := range sorted(found) {
			in := &d.inputs[id]
			if in.pinned || !in.isFloat() || found[id].multiplied || in.Type.DType == program.F8E4M3 && special.name != program.CaseNaN {
				continue
			}
			l := d.linesOf(id, d.foldedAxes(id), sparse)
			if !toured[id] {
				c.Calls, toured[id] = max(c.Calls, l.calls()), true
			}
			c.add(id, fmt.Sprintf("a lone %v in %s", special.value, in.Name), func(at draw) (fill.Change, error) {
				return fill.Change{Map: func(float64, int64) float64 { return special.value }, At: []fill.Places{l.oneEach(at)}}, nil
			})
		}
	}
}

func (d *deriver) isMagnitude(x *program.Expr) bool {
	if x.Fn == program.FnValue {
		if origin := d.value(d.program.Origin(x.Value)); origin.Op == program.OpExpr {
			x = origin.Expr.Uncast()
		}
	}
	return x.Fn == program.FnAbs
}
