package oracle

import (
	"math"
	"math/big"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

// intSpan is the integers that a correct kernel may hold, in the order of their dtype. A u64 is
// held by its bits. The ends differ only after a choice that rounding leaves open.
type intSpan struct {
	lo, hi int64
	only   *[]int64 // if set, the few values from lo to hi that are possible; never changed
}

func exactly(x int64) intSpan { return intSpan{lo: x, hi: x} }

func (a intSpan) isExact() bool { return a.lo == a.hi }

func (a intSpan) asFloats(dtype program.DType) span {
	if a.lo|a.hi < 0 && dtype == program.U64 {
		return span{lo: float64(uint64(a.lo)), hi: float64(uint64(a.hi))}
	}
	return span{lo: float64(a.lo), hi: float64(a.hi)}
}

// integers is the wrapping arithmetic of an integer dtype.
type integers struct {
	unsigned bool
	spare    uint // how many high bits of an int64 the dtype lacks
	all      intSpan
}

func integersOf(dtype program.DType) integers {
	least, greatest := tensor.IntRange(dtype)
	return integers{dtype.IsUnsigned(), uint(64 - 8*dtype.Bytes()), intSpan{lo: least, hi: greatest}}
}

var unaryInt = map[program.Fn]func(integers, intSpan) intSpan{
	program.FnNeg:  integers.neg,
	program.FnAbs:  integers.abs,
	program.FnRelu: func(t integers, a intSpan) intSpan { return t.greater(a, intSpan{}) },
}

var binaryInt = map[program.Fn]func(integers, intSpan, intSpan) intSpan{
	program.FnAdd: integers.add,
	program.FnSub: integers.sub,
	program.FnMul: integers.mul,
	program.FnDiv: integers.div,
	program.FnMod: integers.mod,
	program.FnMin: integers.lesser,
	program.FnMax: integers.greater,
}

func (t integers) wrap(x int64) intSpan {
	if t.unsigned {
		x = int64(uint64(x) << t.spare >> t.spare)
	} else {
		x = x << t.spare >> t.spare
	}
	return intSpan{lo: x, hi: x}
}

// order maps a value to an int64 that sorts as the value does. It is its own inverse.
func (t integers) order(x int64) int64 {
	if t.unsigned {
		return x ^ math.MinInt64
	}
	return x
}

func (t integers) min(x, y int64) int64 { return t.order(min(t.order(x), t.order(y))) }
func (t integers) max(x, y int64) int64 { return t.order(max(t.order(x), t.order(y))) }

func (t integers) contains(a intSpan, x int64) bool {
	return t.order(a.lo) <= t.order(x) && t.order(x) <= t.order(a.hi)
}

func (t integers) hull(a, b intSpan) intSpan {
	return intSpan{lo: t.min(a.lo, b.lo), hi: t.max(a.hi, b.hi)}
}
func (t integers) lesser(a, b intSpan) intSpan {
	return intSpan{lo: t.min(a.lo, b.lo), hi: t.min(a.hi, b.hi)}
}
func (t integers) greater(a, b intSpan) intSpan {
	return intSpan{lo: t.max(a.lo, b.lo), hi: t.max(a.hi, b.hi)}
}

func (t integers) big(x int64) *big.Int {
	if t.unsigned {
		return new(big.Int).SetUint64(uint64(x))
	}
	return big.NewInt(x)
}

// enclose wraps the range of some true results. A range that wraps in the middle may be anything.
func (t integers) enclose(results ...*big.Int) intSpan {
	lo, hi := slices.MinFunc(results, (*big.Int).Cmp), slices.MaxFunc(results, (*big.Int).Cmp)
	width := new(big.Int).Sub(hi, lo)
	start := t.wrap(int64(new(big.Int).And(lo, new(big.Int).SetUint64(math.MaxUint64)).Uint64())).lo
	if !width.IsUint64() || width.Uint64() > uint64(t.all.hi-start) {
		return t.all
	}
	return intSpan{lo: start, hi: start + int64(width.Uint64())}
}

// corners applies an operation whose extremes lie at the ends of its operands.
func (t integers) corners(a, b intSpan, op func(z, x, y *big.Int) *big.Int) intSpan {
	at := func(x, y int64) *big.Int { return op(new(big.Int), t.big(x), t.big(y)) }
	return t.enclose(at(a.lo, b.lo), at(a.lo, b.hi), at(a.hi, b.lo), at(a.hi, b.hi))
}

func (t integers) wrapExact(a intSpan) intSpan { return t.wrap(a.lo) }

func (t integers) cast(from integers, a intSpan) intSpan {
	if a.isExact() {
		return t.wrap(a.lo)
	}
	if a.only != nil {
		return t.eachUnary(integers.wrapExact, a)
	}
	return t.enclose(from.big(a.lo), from.big(a.hi))
}

func (t integers) add(a, b intSpan) intSpan {
	if a.isExact() && b.isExact() {
		return t.wrap(a.lo + b.lo)
	}
	return t.corners(a, b, (*big.Int).Add)
}

func (t integers) sub(a, b intSpan) intSpan {
	if a.isExact() && b.isExact() {
		return t.wrap(a.lo - b.lo)
	}
	return t.corners(a, b, (*big.Int).Sub)
}

func (t integers) mul(a, b intSpan) intSpan {
	if a.isExact() && b.isExact() {
		return t.wrap(a.lo * b.lo)
	}
	return t.corners(a, b, (*big.Int).Mul)
}

func (t integers) neg(a intSpan) intSpan { return t.sub(intSpan{}, a) }

func (t integers) abs(a intSpan) intSpan {
	switch {
	case t.unsigned || a.lo >= 0:
		return a
	case a.hi <= 0:
		return t.neg(a)
	}
	return t.hull(t.neg(intSpan{lo: a.lo, hi: 0}), intSpan{lo: 0, hi: a.hi})
}

func (t integers) div(a, b intSpan) intSpan {
	switch {
	case b == intSpan{}:
		return b
	case a.isExact() && b.isExact() && t.unsigned:
		return t.wrap(int64(uint64(a.lo) / uint64(b.lo)))
	case a.isExact() && b.isExact():
		return t.wrap(a.lo / b.lo)
	case !t.contains(b, 0):
		return t.corners(a, b, (*big.Int).Quo)
	}
	var result intSpan
	if b.lo != 0 {
		result = t.hull(result, t.div(a, intSpan{lo: b.lo, hi: -1}))
	}
	if b.hi != 0 {
		result = t.hull(result, t.div(a, intSpan{lo: 1, hi: b.hi}))
	}
	return result
}

func (t integers) mod(a, b intSpan) intSpan {
	if b == (intSpan{}) {
		return b
	}
	if q := t.div(a, b); q.isExact() && b.isExact() {
		return t.sub(a, t.mul(q, b))
	}
	// The remainder lies between zero and the dividend, and is smaller than the divisor.
	result := t.hull(a, intSpan{})
	if t.unsigned {
		return intSpan{lo: 0, hi: t.min(result.hi, b.hi-1)}
	}
	limit := max(^b.lo, max(b.hi, 1)-1)
	return intSpan{lo: max(result.lo, -limit), hi: min(result.hi, limit)}
}
