package fill

import (
	"fmt"
	"math"
	"math/bits"
	"sort"
	"sync"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

var infinity = math.Inf(1)

// uniform draws from [lo, hi).
func (s *source) uniform(lo, hi number) error {
	if lo.real > hi.real {
		return fmt.Errorf("uniform has lo %v above hi %v; swap them", lo.real, hi.real)
	}
	if !s.dtype.IsFloat() {
		return s.uniformInts(lo, hi)
	}
	if err := s.checkFinite(lo.real, hi.real); err != nil {
		return err
	}
	key, start, halfSpan, top := s.key, lo.real, hi.real/2-lo.real/2, s.lastBelow(lo.real, hi.real)
	s.floats = func(dst []float64, first int64) {
		for i := range dst {
			// Two half steps cannot overflow. The conversion forbids an FMA, so all machines agree.
			step := float64(halfSpan * unit(key.at(first+int64(i))))
			v := start + step + step
			if v > top {
				v = top
			}
			dst[i] = v
		}
	}
	return nil
}

// lastBelow returns a limit that keeps draws from rounding up to hi.
func (s *source) lastBelow(lo, hi float64) float64 {
	// Rounding is monotonic, so doubling the gap finds the dtype's next value down.
	gap := func(doublings int) float64 { return math.Ldexp(hi-math.Nextafter(hi, -infinity), doublings) }
	doublings := sort.Search(1100, func(i int) bool { return tensor.Round(s.dtype, hi-gap(i)) < hi })
	return max(lo, tensor.Round(s.dtype, hi-gap(doublings)))
}

func (s *source) uniformInts(lo, hi number) error {
	empty := math.Ceil(lo.real) >= math.Ceil(hi.real)
	if lo.dtype == program.I64 && hi.dtype == program.I64 {
		empty = lo.integer >= hi.integer
	}
	if empty {
		return fmt.Errorf("no integer lies in [%v, %v); widen the range, or write {constant: v}", lo.real, hi.real)
	}
	least, err := s.integer(lo, math.Ceil)
	if err != nil {
		return err
	}
	greatest, err := s.integer(hi.before(), math.Ceil)
	if err != nil {
		return err
	}
	key, count := s.key, uint64(greatest-least)+1
	s.ints = func(dst []int64, first int64) {
		for i := range dst {
			word := key.at(first + int64(i))
			if count != 0 { // 0 stands for 2^64
				word, _ = bits.Mul64(word, count)
			}
			dst[i] = least + int64(word)
		}
	}
	return nil
}

func (n number) before() number { return number{n.real - 1, n.integer - 1, n.dtype} }

func (s *source) constant(v number) error {
	if s.dtype.IsFloat() {
		s.floats = func(dst []float64, _ int64) { repeat(dst, v.real) }
		return nil
	}
	integer, err := s.integer(v, math.RoundToEven)
	s.ints = func(dst []int64, _ int64) { repeat(dst, integer) }
	return err
}

func repeat[T any](dst []T, v T) {
	for i := range dst {
		dst[i] = v
	}
}

// integer converts an argument to the input's integer dtype.
func (s *source) integer(n number, round func(float64) float64) (int64, error) {
	least, greatest := tensor.IntRange(s.dtype)
	value, fits := n.integer, false
	switch {
	case n.dtype.IsFloat():
		whole := round(n.real)
		value, fits = tensor.ToInt(s.dtype, whole), whole >= float64(least) && whole <= float64(uint64(greatest))
	case n.real < 0:
		fits = value >= least
	default:
		fits = uint64(value) <= uint64(greatest)
	}
	if !fits {
		return 0, fmt.Errorf("%v does not fit in %s; use a value from %d to %d, or a wider dtype",
			n.real, s.dtype, least, uint64(greatest))
	}
	return value, nil
}

func (s *source) checkFinite(values ...float64) error {
	for _, v := range values {
		rounded := tensor.Round(s.dtype, v)
		saturated := s.dtype == program.F8E4M3 && math.Abs(v) > math.Abs(tensor.Round(s.dtype, infinity))
		if saturated || math.IsNaN(rounded) || math.IsInf(rounded, 0) {
			return fmt.Errorf("%v is not a finite %s; use a smaller number or a wider dtype", v, s.dtype)
		}
	}
	return nil
}

// The normal quantile is interpolated in a table, except in the steep cells at each end.
const (
	quantileBits = 11
	steepCells   = 8
)

func quantile(p float64) float64 { return math.Sqrt2 * math.Erfinv(2*p-1) }

var quantiles = sync.OnceValue(func() *[1<<quantileBits + 1]float64 {
	var table [1<<quantileBits + 1]float64
	for i := range table {
		table[i] = quantile(float64(i) / (1 << quantileBits))
	}
	return &table
})

func (s *source) normal(mean, std float64) error {
	if std < 0 {
		return fmt.Errorf("normal has a negative standard deviation, %v; give 0 or more", std)
	}
	if err := s.checkFinite(mean, std); err != nil {
		return err
	}
	key, table := s.key, quantiles()
	s.floats = func(dst []float64, first int64) {
		for i := range dst {
			word := key.at(first + int64(i))
			var z float64
			if cell := word >> (64 - quantileBits); cell-steepCells < 1<<quantileBits-2*steepCells {
				z = table[cell] + float64((table[cell+1]-table[cell])*unit(word<<quantileBits))
			} else {
				z = quantile(unit(word | 1<<11))
			}
			dst[i] = mean + float64(std*z)
		}
	}
	return nil
}
