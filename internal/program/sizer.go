package program

import (
	"errors"
	"fmt"
	"math/big"
)

// sizer evaluates sizes on demand, since a default may name a size that is declared after it.
type sizer struct {
	program *Program
	sizes   []Size
	values  map[string]int64
	open    map[string]bool  // sizes whose evaluation has begun
	claimed map[string]int64 // what a caller's tensors or blocks say of fixed sizes
}

func newSizer(p *Program, ranks int) *sizer {
	return &sizer{
		program: p, sizes: p.Extents(),
		values: map[string]int64{Ranks: int64(ranks)}, open: map[string]bool{}, claimed: map[string]int64{},
	}
}

// given returns where a caller's value for a size goes. That of a fixed size is only compared with the recipe's.
func (s *sizer) given(name string) map[string]int64 {
	if size := s.declared(name); size != nil && size.Fixed {
		return s.claimed
	}
	return s.values
}

func (s *sizer) declared(name string) *Size {
	for i := range s.sizes {
		if s.sizes[i].Name == name {
			return &s.sizes[i]
		}
	}
	return nil
}

func (s *sizer) size(name string) (int64, error) {
	if value, ok := s.values[name]; ok {
		return value, nil
	}
	size := s.declared(name)
	if size == nil {
		return 0, fmt.Errorf("unknown size %q", name)
	}
	if s.open[name] {
		return 0, s.program.ErrorAt(size.Pos, "size %s depends on itself", name)
	}
	s.open[name] = true
	value, err := s.eval(size.Default)
	var placed *placedError
	switch {
	case errors.As(err, &placed):
		return 0, err
	case err != nil:
		return 0, s.program.ErrorAt(size.Pos, "size %s: %v", name, err)
	case value < 0:
		return 0, s.program.ErrorAt(size.Pos, "size %s is %d: a size must be 0 or more", name, value)
	}
	s.values[name] = value
	return value, nil
}

func (s *sizer) eval(e *Expr) (int64, error) {
	//exhaustive:ignore the others have operands
	switch e.Fn {
	case FnConst:
		return e.Int, nil
	case FnSize:
		return s.size(e.Name)
	}
	var args [2]int64
	if len(e.Args) > len(args) {
		return 0, fmt.Errorf("%s cannot be used in a size", e.Fn)
	}
	for i, arg := range e.Args {
		var err error
		if args[i], err = s.eval(arg); err != nil {
			return 0, err
		}
	}
	if e.Fn == FnNeg {
		return exactly(FnSub, 0, args[0])
	}
	return exactly(e.Fn, args[0], args[1])
}

const inexactFix = ": use values that divide, or div(a, b) to round down"

// exactly applies fn, and fails where the result is not an int64.
func exactly(fn Fn, a, b int64) (int64, error) {
	if b == 0 && (fn == FnQuo || fn == FnDiv || fn == FnMod) {
		return 0, fmt.Errorf("%d is divided by zero", a)
	}
	x, y := big.NewInt(a), big.NewInt(b)
	//exhaustive:ignore the default refuses
	switch fn {
	case FnAdd:
		x.Add(x, y)
	case FnSub:
		x.Sub(x, y)
	case FnMul:
		x.Mul(x, y)
	case FnQuo:
		if a%b != 0 {
			return 0, fmt.Errorf("%d / %d is not exact%s", a, b, inexactFix)
		}
		x.Quo(x, y)
	case FnDiv:
		x.Quo(x, y)
	case FnMod:
		return a % b, nil
	case FnMin:
		return min(a, b), nil
	case FnMax:
		return max(a, b), nil
	case FnLess, FnLeq, FnEq, FnAnd: // of a Rule
		if fn == FnLess && a < b || fn == FnLeq && a <= b || fn == FnEq && a == b || fn == FnAnd && a != 0 && b != 0 {
			return 1, nil
		}
		return 0, nil
	default:
		return 0, fmt.Errorf("%s cannot be used in a size", fn)
	}
	if !x.IsInt64() {
		return 0, fmt.Errorf("%d %s %d overflows 64 bits: use smaller sizes", a, fn, b)
	}
	return x.Int64(), nil
}
