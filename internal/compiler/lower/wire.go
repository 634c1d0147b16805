package lower

import (
	"github.com/cclgen/cclgen/internal/compiler/ir"
	"github.com/cclgen/cclgen/internal/program"
)

// wireForm is how the terms of a reducing collective travel, so that the vendor's reduction gives the recipe's.
type wireForm struct {
	wide   program.DType     // what they are converted to first
	reduce program.Reduction // what the vendor does

	// encode and decode go from wide to the wire and back. Either is nil where a conversion will do.
	encode, decode func(ir.Expr) ir.Expr
	suffix         string // of the name of encoded terms
}

var (
	keyFns   = map[program.Reduction]program.Fn{program.Max: ir.FnMaxKey, program.Min: ir.FnMinKey}
	keyTypes = map[program.DType]program.DType{program.F32: program.I32, program.F64: program.I64}
)

func wireFormOf(value *program.Value) wireForm {
	applying := func(fn program.Fn, dtype program.DType) func(ir.Expr) ir.Expr {
		return func(x ir.Expr) ir.Expr { return &ir.Apply{Fn: fn, Type: dtype, Args: []ir.Expr{x}} }
	}
	wire := value.WireDType()
	if extreme, logical := logicalAs[value.Reduce]; logical {
		return wireForm{value.Natural, extreme.kind, func(x ir.Expr) ir.Expr { return ir.Cast(truth(x), wire) }, nil, "_truth"}
	}
	if keyFn, keyed := keyFns[value.Reduce]; keyed && wire.IsFloat() && !value.Native {
		return wireForm{wire, value.Reduce, applying(keyFn, keyTypes[wire]), applying(ir.FnFromKey, wire), "_keys"}
	}
	if wire == program.WideSum {
		return wireForm{value.Natural, program.Sum, applying(ir.FnToWideSum, wire), applying(ir.FnAverageOf, value.Natural), "_wide"}
	}
	return wireForm{wide: wire, reduce: value.Reduce}
}

// convertForWire makes a reducing transfer convert each element as the unbounded collective does.
func convertForWire(op *ir.Transfer, value *program.Value) {
	form := wireFormOf(value)
	sent := ir.Cast(op.In, form.wide)
	if form.encode != nil {
		sent = form.encode(sent)
	}
	op.Wire, op.Reduce = sent.DType(), form.reduce
	var received ir.Expr = (&ir.Buffer{DType: op.Wire}).All()
	if form.decode != nil {
		received = form.decode(received)
	}
	if sent != ir.Expr(op.In) {
		op.From.Convert, op.Into.Convert = sent, ir.Cast(received, value.Natural)
	}
}
