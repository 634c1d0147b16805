package oracle

import (
	"math"

	"github.com/cclgen/cclgen/internal/program"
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

	program.F8E4M3: {program.F8E4M3, 0x1p-4, 0x1p-9, 0x1p-6, 448},
	program.F8E5M2: {program.F8E5M2, 0x1p-3, 0x1p-16, 0x1p-14, 57344},
}

// ulp is the distance between the dtype's values around x.
func (p *precision) ulp(x float64) float64 {
	const exponentBits = 0x7ff << 52
	return max(2*p.unit*math.Float64frombits(math.Float64bits(x)&exponentBits), p.tiny)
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
