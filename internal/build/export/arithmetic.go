package export

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cclgen/cclgen/internal/program"
)

// definition is a C++ constant.
type definition struct{ Name, Value string }

// arithmetic prints expressions over sizes, for one file.
type arithmetic struct {
	*callInterface
	calls map[string]bool // the helper functions that the file needs
}

func newArithmetic(c *callInterface) *arithmetic {
	return &arithmetic{c, map[string]bool{"times": false, "nonzero": false, "quotient": false, "or_one": false, "narrow": false}}
}

func (a *arithmetic) call(helper string, args ...string) string {
	a.calls[helper] = true
	return helper + "(" + strings.Join(args, ", ") + ")"
}

// operand prints e so that it can stand beside any operator.
func (a *arithmetic) operand(e *program.Expr) string {
	if slices.Contains([]program.Fn{program.FnAdd, program.FnSub, program.FnNeg, program.FnDiv, program.FnMod}, e.Fn) {
		return "(" + a.expr(e) + ")"
	}
	return a.expr(e)
}

func (a *arithmetic) expr(e *program.Expr) string {
	//exhaustive:ignore sizes have only these, and + and -
	switch e.Fn {
	case program.FnConst:
		if e.DType.IsFloat() {
			return floatLiteral(e.Float)
		}
		if e.Int == math.MinInt64 {
			return "INT64_MIN"
		}
		return strconv.FormatInt(e.Int, 10)
	case program.FnSize:
		return a.variables[e.Name]
	case program.FnParam:
		return floatLiteral(a.program.Params[slices.IndexFunc(a.program.Params, func(p program.Param) bool { return p.Name == e.Name })].Default)
	case program.FnCast:
		return a.operand(e.Args[0])
	case program.FnNeg:
		return "int64_t{0} - " + a.operand(e.Args[0])
	case program.FnMul:
		return a.call("times", a.expr(e.Args[0]), a.expr(e.Args[1]))
	case program.FnQuo:
		return a.call("quotient", a.expr(e.Args[0]), a.expr(e.Args[1]))
	case program.FnLess, program.FnLeq, program.FnEq, program.FnAnd: // of a rule, which nests them only in FnAnd
		return a.expr(e.Args[0]) + " " + string(e.Fn) + " " + a.expr(e.Args[1])
	case program.FnMin, program.FnMax:
		if e.Fn == program.FnMax && e.Args[1].Fn == program.FnConst && e.Args[1].Int == 1 {
			return a.call("or_one", a.expr(e.Args[0]))
		}
		return fmt.Sprintf("std::%s<int64_t>(%s, %s)", e.Fn, a.expr(e.Args[0]), a.expr(e.Args[1]))
	case program.FnDiv:
		return a.operand(e.Args[0]) + " / " + a.divisor(e.Args[1])
	case program.FnMod:
		return a.operand(e.Args[0]) + " % " + a.divisor(e.Args[1])
	}
	first := a.operand(e.Args[0])
	if e.Args[0].Fn == program.FnConst && e.Args[1].Fn != program.FnSize {
		first = "int64_t{" + first + "}" // or the arithmetic could be an int's
	}
	return first + " " + string(e.Fn) + " " + a.operand(e.Args[1])
}

func (a *arithmetic) divisor(e *program.Expr) string {
	if e.Fn == program.FnConst && e.Int != 0 {
		return a.expr(e)
	}
	return a.call("nonzero", a.expr(e))
}

func floatLiteral(value float64) string {
	if math.IsInf(value, 0) {
		return strings.Replace(fmt.Sprint(value), "Inf", "HUGE_VAL", 1)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}

// product multiplies sizes that a rule has bounded.
func (a *arithmetic) product(sizes []string) string { return cmp.Or(a.joined(sizes, " * "), "1") }

func (a *arithmetic) joined(sizes []string, separator string) string {
	names := make([]string, len(sizes))
	for i, size := range sizes {
		names[i] = a.variables[size]
	}
	return strings.Join(names, separator)
}

// stride prints how far apart the ranks along a mesh dimension are.
func (a *arithmetic) stride(dim string) string {
	dims := a.meshDims()
	return a.product(dims[slices.Index(dims, dim)+1:])
}

// meshDims is empty for a recipe that declares no mesh.
func (a *arithmetic) meshDims() []string { return a.extents()[len(a.program.Sizes):] }

// meshNeeds lists some mesh dimensions, and the sizes that they are computed from directly or through fixed ones.
func (a *arithmetic) meshNeeds(dims ...string) []string {
	needs := slices.Clone(dims)
	for i := 0; i < len(needs); i++ {
		for _, size := range a.program.Extents() {
			if size.Name != needs[i] || !size.Fixed && !slices.Contains(a.meshDims(), size.Name) {
				continue
			}
			for _, other := range mentions(size.Default) {
				if !slices.Contains(needs, other) {
					needs = append(needs, other)
				}
			}
		}
	}
	return needs
}

// define returns the defaults of some sizes and mesh dimensions, each after those that it mentions.
func (a *arithmetic) define(names []string) []definition {
	pending := map[string]*program.Expr{}
	for _, size := range a.program.Extents() {
		pending[size.Name] = size.Default
	}
	var definitions []definition
	var visit func(name string)
	visit = func(name string) {
		if e := pending[name]; e != nil && slices.Contains(names, name) {
			delete(pending, name)
			for _, other := range mentions(e) {
				visit(other)
			}
			definitions = append(definitions, definition{a.variables[name], a.expr(e)})
		}
	}
	for _, name := range names {
		visit(name)
	}
	return definitions
}

func mentions(e *program.Expr) (sizes []string) {
	e.Walk(func(node *program.Expr) {
		if node.Fn == program.FnSize {
			sizes = append(sizes, node.Name)
		}
	})
	return sizes
}
