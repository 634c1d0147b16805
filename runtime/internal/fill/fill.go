// Package fill generates a program's inputs. Each element is a function of the seed, the input's
// name and the element's global index, so any piece can be made alone, on any number of ranks.
package fill

import (
	"fmt"
	"hash/fnv"
	"sync"

	"github.com/cclgen/cclgen/runtime/internal/tensor"
	"github.com/cclgen/cclgen/runtime/program"
)

// batch is how many elements are drawn before they are encoded. It keeps them in the L1 cache.
const batch = 512

// New returns the generated global tensor of one input. Params left out take their defaults.
func New(p *program.Program, b *program.Binding, params map[string]float64, input program.ValueID,
	seed uint64) (tensor.Source, error) {
	value := p.Values[input]
	name := fnv.New64a()
	_, _ = name.Write([]byte(value.Name))
	s := &source{
		dtype: value.Type.DType,
		total: program.Tile{Shape: b.Shape(value.Type)}.Len(),
		key:   stream(stream(seed).at(0) ^ name.Sum64()),
	}
	args := make([]number, len(value.Fill.Args))
	for i, arg := range value.Fill.Args {
		args[i] = evaluate(arg, p, b, params)
	}
	var err error
	switch value.Fill.Kind {
	case program.FillUniform:
		err = s.uniform(args[0], args[1])
	case program.FillNormal:
		err = s.normal(args[0].real, args[1].real)
	case program.FillConstant:
		err = s.constant(args[0])
	case program.FillFlags:
		s.flags(value.Type.Layout, b)
	case program.FillIDs:
		err = s.ids(p, value, b)
	default:
		err = fmt.Errorf("unknown kind %q", value.Fill.Kind)
	}
	if err != nil {
		return nil, fmt.Errorf("%s:%d:%d: fill of input %s: %w", p.Source, value.Pos.Line, value.Pos.Column, value.Name, err)
	}
	return s, nil
}

// stream is a sequence of random words with random access: SplitMix64, by its starting state.
type stream uint64

func (s stream) at(index int64) uint64 {
	z := uint64(s) + (uint64(index)+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// unit maps a random word to [0, 1).
func unit(word uint64) float64 { return float64(int64(word>>11)) * 0x1p-53 }

// source draws through exactly one of floats and ints.
type source struct {
	dtype  program.DType
	total  int64
	key    stream
	floats func(dst []float64, first int64)
	ints   func(dst []int64, first int64)
}

type scratch struct {
	floats [batch]float64
	ints   [batch]int64
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *source) ReadAt(dst []byte, first int64) error {
	if err := tensor.CheckRange(s.dtype, len(dst), first, s.total); err != nil {
		return err
	}
	width := int(s.dtype.Bytes())
	room := scratches.Get().(*scratch)
	defer scratches.Put(room)
	floats, ints := &room.floats, &room.ints
	for len(dst) > 0 {
		n := min(batch, len(dst)/width)
		switch {
		case s.dtype.IsFloat():
			s.floats(floats[:n], first)
			tensor.EncodeFloats(dst, s.dtype, floats[:n])
		case s.ints != nil:
			s.ints(ints[:n], first)
			tensor.EncodeInts(dst, s.dtype, ints[:n])
		default:
			s.floats(floats[:n], first)
			for i, v := range floats[:n] {
				ints[i] = tensor.ToInt(s.dtype, v)
			}
			tensor.EncodeInts(dst, s.dtype, ints[:n])
		}
		dst, first = dst[n*width:], first+int64(n)
	}
	return nil
}

// number is an argument of a fill. An integer keeps all 64 of its bits.
type number struct {
	real    float64
	integer int64
	dtype   program.DType
}

func evaluate(e *program.Expr, p *program.Program, b *program.Binding, params map[string]float64) number {
	switch e.Fn {
	case program.FnParam:
		value, given := params[e.Name]
		for _, param := range p.Params {
			if !given && param.Name == e.Name {
				value = param.Default
			}
		}
		return number{real: value, dtype: program.F64}
	case program.FnSize:
		return number{float64(b.Sizes[e.Name]), b.Sizes[e.Name], program.I64}
	case program.FnCast:
		return evaluate(e.Args[0], p, b, params)
	case program.FnNeg:
		n := evaluate(e.Args[0], p, b, params)
		return number{-n.real, -n.integer, n.dtype}
	case program.FnInf:
		return number{real: infinity, dtype: program.F64}
	}
	switch {
	case e.DType.IsFloat():
		return number{real: e.Float, dtype: program.F64}
	case e.DType == program.U64:
		return number{float64(uint64(e.Int)), e.Int, program.U64}
	}
	return number{float64(e.Int), e.Int, program.I64}
}
