package program

import (
	"strconv"
	"strings"
)

var precedence = map[Fn]int{
	FnOr: 1, FnAnd: 2, FnLess: 3, FnLeq: 3, FnMore: 3, FnGeq: 3, FnEq: 3, FnNeq: 3,
	FnAdd: 4, FnSub: 4, FnMul: 5, FnQuo: 5, FnMod: 5,
}

const unaryPrecedence = 6

// Uncast returns x without the conversions around it.
func (x *Expr) Uncast() *Expr {
	for x.Fn == FnCast {
		x = x.Args[0]
	}
	return x
}

// ExprText writes an expression as a recipe would, with no conversions.
func (p *Program) ExprText(x *Expr) string { return p.operandText(x, 0) }

// operandText brackets an operator that binds less tightly than least.
func (p *Program) operandText(x *Expr, least int) string {
	x = x.Uncast()
	if binds, isOperator := precedence[x.Fn]; isOperator {
		text := p.operandText(x.Args[0], binds) + " " + string(x.Fn) + " " + p.operandText(x.Args[1], binds+1)
		if binds < least {
			return "(" + text + ")"
		}
		return text
	}
	//exhaustive:ignore the others are written as calls
	switch x.Fn {
	case FnConst:
		return x.constText()
	case FnInf:
		return "inf"
	case FnValue:
		return p.Values[x.Value].Name
	case FnSize, FnParam:
		return x.Name
	case FnIndex:
		return "index(" + x.Name + ")"
	case FnNeg:
		return "-" + p.operandText(x.Args[0], unaryPrecedence)
	case FnNot:
		return "!" + p.operandText(x.Args[0], unaryPrecedence)
	}
	args := make([]string, len(x.Args))
	for i, arg := range x.Args {
		args[i] = p.ExprText(arg)
	}
	return string(x.Fn) + "(" + strings.Join(args, ", ") + ")"
}

func (x *Expr) constText() string {
	switch {
	case x.DType.IsFloat():
		return strconv.FormatFloat(x.Float, 'g', -1, 64)
	case x.DType == U64:
		return strconv.FormatUint(uint64(x.Int), 10)
	}
	return strconv.FormatInt(x.Int, 10)
}
