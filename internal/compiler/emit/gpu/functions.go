package gpu

import (
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

// function is a device function of the support code: the template "fn.Name", for the float type T if
// it is not generic. Suffix turns the name of a double function of <cmath> into T's.
type function struct{ Name, T, Suffix string }

func (e *emitter) useFunction(name string, dtype program.DType) {
	f := function{Name: name}
	switch dtype {
	case program.F32:
		f.T, f.Suffix = "float", "f"
	case program.F64:
		f.T = "double"
	}
	e.functions = appendNew(e.functions, f)
}

var (
	mathLibrary = map[program.Fn]string{
		program.FnExp: "exp", program.FnLog: "log", program.FnSqrt: "sqrt", program.FnRsqrt: "rsqrt", program.FnPow: "pow",
		program.FnTanh: "tanh", program.FnErf: "erf", program.FnSin: "sin", program.FnCos: "cos", program.FnFloor: "floor",
		program.FnRound: "rint", program.FnAbs: "fabs", program.FnMod: "fmod",
	}
	// Signed overflow is undefined in C++ and division by zero traps, so integers go through helpers.
	integerHelpers = map[program.Fn]string{
		program.FnAdd: "add", program.FnSub: "sub", program.FnMul: "mul", program.FnNeg: "neg", program.FnAbs: "abs",
		program.FnDiv: "div", program.FnMod: "mod",
	}
	positionOperators = map[program.Fn]string{ir.FnQuotient: "/", ir.FnRemainder: "%"}
)

// apply prints a function of operands that are already printed.
func (e *emitter) apply(a *ir.Apply, args []string) string {
	call := func(name string) string { return name + "(" + strings.Join(args, ", ") + ")" }
	infix := func(operator string) string { return grouped(args[0]) + " " + operator + " " + grouped(args[1]) }
	suffix := ""
	if a.Type == program.F32 {
		suffix = "f"
	}
	if name, ok := integerHelpers[a.Fn]; ok && !a.Type.IsFloat() {
		e.useFunction(name, "")
		return call("wrapping_" + name)
	}
	if name, ok := mathLibrary[a.Fn]; ok {
		return call(name + suffix)
	}
	switch a.Fn {
	case program.FnCast:
		e.use("convert")
		e.cppType(a.Args[0].DType())
		return call("to<" + e.cppType(a.Type) + ">")
	case program.FnNeg:
		return "-" + grouped(args[0])
	case program.FnAdd, program.FnSub, program.FnMul, program.FnQuo:
		return infix(string(a.Fn))
	case ir.FnQuotient, ir.FnRemainder:
		return infix(positionOperators[a.Fn])
	case program.FnDiv:
		return "trunc" + suffix + "(" + infix("/") + ")"
	case program.FnLess, program.FnLeq, program.FnMore, program.FnGeq, program.FnEq, program.FnNeq:
		// A function, since compilers warn of comparisons that they can decide, and a recipe may hold one.
		e.useFunction(comparisons[a.Fn], "")
		return call(comparisons[a.Fn])
	case program.FnAnd, program.FnOr, program.FnNot, program.FnWhere:
		e.useFunction(logic[a.Fn], "")
		return call(logic[a.Fn])
	case program.FnMin, program.FnMax:
		e.useFunction(string(a.Fn), "")
		return call(string(a.Fn) + "_of")
	case program.FnRelu:
		e.useFunction("max", "")
		e.useFunction("relu", "")
	case ir.FnMaxKey, ir.FnMinKey, ir.FnFromKey:
		e.useFunction("keys", "")
	case ir.FnToWideSum:
		e.cppType(a.Type)
	case ir.FnAverageOf:
		return call("average_of<" + e.cppType(a.Type) + ">")
	default:
		e.useFunction(string(a.Fn), a.Type)
	}
	return call(string(a.Fn))
}

var (
	comparisons = map[program.Fn]string{
		program.FnLess: "is_less", program.FnLeq: "is_at_most", program.FnMore: "is_greater", program.FnGeq: "is_at_least",
		program.FnEq: "is_equal", program.FnNeq: "is_unequal",
	}
	logic = map[program.Fn]string{program.FnAnd: "both", program.FnOr: "either", program.FnNot: "is_zero", program.FnWhere: "where"}
)
