package lower

import (
	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

// wireForm is how the elements of a collective travel, so that the vendor's reduction gives the recipe's.
type wireForm struct {
	wire   program.DType
	reduce program.Reduction // what the vendor does

	// send and receive go to the wire and back to the step's dtype. They are nil if elements travel as they are.
	send, receive func(ir.Expr) ir.Expr
	name          string // of what send makes
	reason        string // for the author of the recipe
}

func (f wireForm) converts() bool { return f.send != nil }

func wireFormOf(value *program.Value, operand program.DType) wireForm {
	if value.Reduce == "" {
		return wireForm{wire: operand}
	}
	wide := value.WireDType()
	form := wireForm{wire: wide, reduce: value.Reduce, name: string(wide)}
	apply := func(fn program.Fn, dtype program.DType, x ir.Expr) ir.Expr {
		return &ir.Apply{Fn: fn, Type: dtype, Args: []ir.Expr{x}}
	}
	form.send = func(x ir.Expr) ir.Expr { return ir.Cast(x, wide) }
	form.receive = func(x ir.Expr) ir.Expr { return ir.Cast(x, value.Natural) }

	const unlessNative = ", unless the step says accumulate: native"
	extreme, logical := logicalAs[value.Reduce]
	switch {
	case logical:
		form.reduce, form.name, form.reason = extreme.kind, "truth", "a logical reduction runs on bytes of 1 or 0"
		form.send = func(x ir.Expr) ir.Expr { return ir.Cast(truth(ir.Cast(x, value.Natural)), wide) }
	case (value.Reduce == program.Max || value.Reduce == program.Min) && wide.IsFloat() && !value.Native:
		key := ir.FnMaxKey
		if value.Reduce == program.Min {
			key = ir.FnMinKey
		}
		if form.wire = program.I32; wide == program.F64 {
			form.wire = program.I64
		}
		form.name, form.reason = "keys", "the vendors' "+string(value.Reduce)+" drops NaN, so it runs on integer keys"+unlessNative
		form.send = func(x ir.Expr) ir.Expr { return apply(key, form.wire, ir.Cast(x, wide)) }
		form.receive = func(x ir.Expr) ir.Expr { return ir.Cast(apply(ir.FnFromKey, wide, x), value.Natural) }
	case wide == operand:
		form.send, form.receive = nil, nil
	case !operand.IsFloat():
		form.reason = "the sum of an average of " + string(operand) + " is wider" + unlessNative
	case operand.IsFP8():
		form.reason = string(operand) + " is for storage only, and is reduced in a wider dtype"
	default:
		form.reason = string(operand) + " is reduced in f32" + unlessNative
	}
	if wide == program.WideSum {
		form.reduce, form.name = program.Sum, "wide"
		form.send = func(x ir.Expr) ir.Expr { return apply(ir.FnToWideSum, wide, ir.Cast(x, value.Natural)) }
		form.receive = func(x ir.Expr) ir.Expr { return apply(ir.FnAverageOf, value.Natural, x) }
	}
	return form
}
