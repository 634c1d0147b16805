package oracle

import (
	"math"

	"github.com/cclgen/cclgen/runtime/internal/tensor"
	"github.com/cclgen/cclgen/runtime/program"
)

// ownUnit is the unit roundoff of the oracle's own arithmetic.
const ownUnit = 0x1p-53

// precision describes arithmetic in a float dtype.
type precision struct {
	dtype   program.DType
	unit    float64 // the relative error of one rounding; an ulp is at most twice this
	tiny    float64 // the smallest subnormal
	normal  float64 // the smallest normal number
	largest float64
}

var precisions = map[program.DType]*precision{
	program.F64:  {program.F64, 0x1p-53, 0x1p-1074, 0x1p-1022, math.MaxFloat64},
	program.F32:  {program.F32, 0x1p-24, 0x1p-149, 0x1p-126, math.MaxFloat32},
	program.F16:  {program.F16, 0x1p-11, 0x1p-24, 0x1p-14, 65504},
	program.BF16: {program.BF16, 0x1p-8, 0x1p-133, 0x1p-126, 0x1.fep127},
}

// accumulator returns the dtype that an op computes in when it yields this one.
func accumulator(dtype program.DType) program.DType {
	if dtype.IsNarrow() {
		return program.F32
	}
	return dtype
}

// mayRound allows for one rounding that may also be skipped, as a product's is in an FMA. An end
// that needs no rounding stays where it is, so exact arithmetic stays decided.
func (p *precision) mayRound(a span) span {
	narrow := p.dtype == program.F32
	if !narrow || float64(float32(a.lo)) != a.lo {
		a.lo = -p.raise(-a.lo)
	}
	if !narrow || float64(float32(a.hi)) != a.hi {
		a.hi = p.raise(a.hi)
	}
	return a
}

// raise returns the most that x can round to. Rounding never changes a sign.
func (p *precision) raise(x float64) float64 {
	size := math.Abs(x)
	switch {
	case size >= p.normal && size <= p.largest/2:
		return x + size*(p.unit+4*ownUnit)
	case x == 0 || size == inf:
		return x
	case size < p.normal:
		return math.Copysign(max(0, size+math.Copysign(p.tiny, x)), x)
	case x > p.largest:
		return inf
	}
	return x + size*(p.unit+4*ownUnit)
}

// rounded allows for one rounding that surely happens.
func (p *precision) rounded(a span) span { return p.overflow(p.mayRound(a)) }

// overflow turns ends that the dtype cannot hold into infinities.
func (p *precision) overflow(a span) span {
	if a.hi > p.largest {
		a.hi = inf
		if a.lo > p.largest*(1+2*p.unit) {
			a.lo = inf
		}
	}
	if a.lo < -p.largest {
		a.lo = -inf
		if a.hi < -p.largest*(1+2*p.unit) {
			a.hi = -inf
		}
	}
	return a
}

// within allows for a library function that is off by so many ulps and by an absolute error. It
// adds the same again in float64 ulps, for the oracle's own library.
func (p *precision) within(a span, ulps, absolute float64) span {
	return p.overflow(a.widen(2*ulps*(p.unit+ownUnit), absolute))
}

func (p *precision) add(a, b span) span { return p.rounded(a.add(b)) }
func (p *precision) sub(a, b span) span { return p.rounded(a.add(b.neg())) }
func (p *precision) mul(a, b span) span { return p.mayRound(a.mul(b)) }

// quo also allows for a multiplication by the rounded reciprocal, which is exact for a power of two.
func (p *precision) quo(a, b span) span {
	q := p.mayRound(a.quo(b))
	if fraction := math.Float64bits(b.lo) << 12; b.lo != b.hi || fraction != 0 {
		q = q.widen(2*p.unit, 0)
	}
	return p.overflow(q)
}

// convert casts a block to a dtype.
func (b block) convert(to program.DType) block {
	from := b.dtype
	switch {
	case from == to:
		return b
	case from.IsFloat() && to.IsFloat():
		b.dtype = to
		if to.Bytes() > from.Bytes() {
			return b
		}
		return b.round()
	}
	result := newBlock(to, b.axes, b.len())
	for i, a := range b.floats {
		result.ints[i] = floatToInt(to, a)
	}
	source, target := integersOf(from), integersOf(to)
	for i, a := range b.ints {
		if to.IsFloat() {
			result.floats[i] = span{lo: intToFloat(from, to, a.lo), hi: intToFloat(from, to, a.hi)}
		} else {
			result.ints[i] = target.cast(source, a)
		}
	}
	b.release()
	return result
}

// round moves the ends of each span to the nearest values of the block's dtype.
func (b block) round() block {
	if !b.dtype.IsFloat() || b.dtype == program.F64 {
		return b
	}
	b = b.writable()
	if b.dtype == program.F32 {
		for i, a := range b.floats {
			b.floats[i] = span{float64(float32(a.lo)), float64(float32(a.hi)), a.nan}
		}
		return b
	}
	for i, a := range b.floats {
		// The ends of a sure NaN must stay infinite, also in a dtype that saturates.
		if a.hasNumbers() {
			b.floats[i] = span{tensor.Round(b.dtype, a.lo), tensor.Round(b.dtype, a.hi), a.nan}
		}
	}
	return b
}

func floatToInt(to program.DType, a span) intSpan {
	if a.nan {
		a = a.hull(point(0))
	}
	return intSpan{lo: tensor.ToInt(to, a.lo), hi: tensor.ToInt(to, a.hi)}
}

func intToFloat(from, to program.DType, x int64) float64 {
	size, sign := uint64(x), 1.0
	if x < 0 && from != program.U64 {
		size, sign = -size, -1
	}
	// One sticky bit stands for those that float64 would drop, so that x is rounded only once.
	if to != program.F64 && size > 1<<53 && size&0x7ff != 0 {
		size = size&^0x7ff | 0x800
	}
	return tensor.Round(to, sign*float64(size))
}
