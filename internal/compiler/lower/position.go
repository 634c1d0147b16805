package lower

import (
	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/extent"
)

func integer(n int64) ir.Expr { return &ir.Const{Type: program.I64, Int: n} }

var sizeFns = map[program.Fn]func(a, b extent.Int) extent.Int{
	program.FnAdd: extent.Add, program.FnSub: extent.Sub, program.FnMul: func(a, b extent.Int) extent.Int { return extent.Mul(a, b) },
	program.FnQuo: extent.Div, program.FnDiv: extent.Div, program.FnMod: extent.Mod, program.FnMin: extent.Min, program.FnMax: extent.Max,
}

// count lowers an option that is an expression over sizes, and may be absent.
func (l *lowering) count(e *program.Expr) extent.Int {
	switch {
	case e == nil:
		return extent.Int{}
	case e.Fn == program.FnConst:
		return extent.Const(e.Int)
	case e.Fn == program.FnSize:
		return l.sizes[e.Name].Extent
	case e.Fn == program.FnNeg:
		return extent.Neg(l.count(e.Args[0]))
	}
	return sizeFns[e.Fn](l.count(e.Args[0]), l.count(e.Args[1]))
}

// inKernel passes a number of the host's to a kernel, unless it is a constant.
func (l *lowering) inKernel(name string, value extent.Int) ir.Expr {
	if n, isConstant := value.Constant(); isConstant {
		return integer(n)
	}
	if value.Text != "" {
		return &ir.Host{Name: value.Text, Value: value}
	}
	return &ir.Host{Name: "n_" + l.plan.AxisNames.Claim(name+"_of_"+l.origin.Step), Value: value}
}

func plus(a, b ir.Expr) ir.Expr  { return offset(a, b, ir.FnPlus, ir.FnMinus) }
func minus(a, b ir.Expr) ir.Expr { return offset(a, b, ir.FnMinus, ir.FnPlus) }

// offset is fn of two positions, written with no zero and no negative number.
func offset(a, b ir.Expr, fn, opposite program.Fn) ir.Expr {
	switch constant, isConstant := b.(*ir.Const); {
	case !isConstant || constant.Int > 0:
		return ir.Fn(fn, a, b)
	case constant.Int < 0:
		return ir.Fn(opposite, a, integer(-constant.Int))
	}
	return a
}

// below is a where position is less than limit, and else b.
func below(position, limit, a, b ir.Expr) ir.Expr {
	condition := &ir.Apply{Fn: program.FnLess, Type: program.I32, Args: []ir.Expr{position, limit}}
	return &ir.Apply{Fn: program.FnWhere, Type: a.DType(), Args: []ir.Expr{condition, a, b}}
}
