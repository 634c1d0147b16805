package lower

import (
	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

func integer(n int64) ir.Expr { return &ir.Const{Type: program.I64, Int: n} }

// offset lowers a step's offset, as one number if it names no size.
func (l *lowering) offset(value *program.Value) ir.Expr {
	e, constant := l.scalar(value.Offset), true
	ir.Walk(e, func(e ir.Expr) {
		_, isSize := e.(*ir.Extent)
		constant = constant && !isSize
	})
	if constant {
		return integer(new(program.Binding).Eval(value.Offset))
	}
	return e
}

func plus(a, b ir.Expr) ir.Expr {
	constant, isConstant := b.(*ir.Const)
	first, bothConstant := a.(*ir.Const)
	switch {
	case !isConstant:
	case bothConstant:
		return integer(first.Int + constant.Int)
	case constant.Int == 0:
		return a
	case constant.Int < 0:
		return ir.Call(ir.FnMinus, a, negated(b))
	}
	return ir.Call(ir.FnPlus, a, b)
}

func minus(a, b ir.Expr) ir.Expr {
	if _, isConstant := b.(*ir.Const); isConstant {
		return plus(a, negated(b))
	}
	return ir.Call(ir.FnMinus, a, b)
}

func negated(e ir.Expr) ir.Expr {
	switch e := e.(type) {
	case *ir.Const:
		return integer(-e.Int)
	case *ir.Apply:
		if e.Fn == program.FnNeg {
			return e.Args[0]
		}
	}
	return ir.Call(program.FnNeg, e)
}

// mayBePositive is false only for an expression over sizes that is 0 or less for all of them.
func mayBePositive(e ir.Expr) bool {
	if constant, ok := e.(*ir.Const); ok {
		return constant.Int > 0
	}
	_, isNegatedSize := negated(e).(*ir.Extent)
	return !isNegatedSize
}

// below is a where position is less than limit, and else b.
func below(position, limit, a, b ir.Expr) ir.Expr {
	condition := &ir.Apply{Fn: program.FnLess, Type: program.I32, Args: []ir.Expr{position, limit}}
	return &ir.Apply{Fn: program.FnWhere, Type: a.DType(), Args: []ir.Expr{condition, a, b}}
}

// fixed has the host work out an expression over sizes, unless there is nothing to work out.
func (l *lowering) fixed(name string, value ir.Expr) ir.Expr {
	if _, computed := value.(*ir.Apply); !computed {
		return value
	}
	return &ir.Fixed{Name: l.plan.AxisNames.Claim(name + "_of_" + l.origin.Step), Value: value}
}
