package program

import (
	"fmt"
	"math"
	"math/big"
	"strings"
)

// checkValue applies the rules on a value that depend on the sizes.
func (s *sizer) checkValue(b *Binding, value Value) error {
	for _, rule := range []func(*Binding, Value) error{checkShape, checkRoots, s.checkGroups, s.checkChunks, s.checkBound, s.checkOffset, checkAxes} {
		if err := rule(b, value); err != nil {
			return err
		}
	}
	return nil
}

func checkShape(b *Binding, value Value) error {
	shape, elements := b.Shape(value.Type), int64(1)
	for _, extent := range shape {
		extent = max(extent, 1)
		if extent > maxElements/elements {
			return fmt.Errorf("shape %v is too large to fit in memory (over 2^56 elements): use smaller sizes", shape)
		}
		elements *= extent
	}
	return nil
}

func checkRoots(b *Binding, value Value) error {
	for _, root := range value.Type.Layout.Roots {
		if at, extent := b.RootAt(root), b.Sizes[root.Dim]; at >= extent {
			return fmt.Errorf("root is %d, but %s = %d: use a root below %d, or more ranks", at, root.Dim, extent, extent)
		}
	}
	return nil
}

func (s *sizer) checkGroups(b *Binding, value Value) error {
	if value.Groups == nil {
		return nil
	}
	groups, err := s.eval(value.Groups)
	if extent := b.Sizes[value.Axis]; err == nil && (groups < 1 || extent%groups != 0) {
		return fmt.Errorf("%s = %d does not divide into %d equal groups: use a divisor of %d as groups", value.Axis, extent, groups, extent)
	}
	return err
}

func (s *sizer) checkChunks(_ *Binding, value Value) error {
	if value.Chunks == nil {
		return nil
	}
	chunks, err := s.eval(value.Chunks)
	if err == nil && (chunks < 1 || chunks > maxChunks) {
		return fmt.Errorf("chunks is %d: use 1 to %d", chunks, maxChunks)
	}
	return err
}

// WireDType is the dtype that a plain collective's messages are counted in.
func (v Value) WireDType() DType {
	switch {
	case v.Reduce.IsLogical():
		return U8
	case v.Reduce != "" && v.Natural.IsNarrow() && !v.Native:
		return F32
	case v.Reduce == Avg && !v.Natural.IsFloat() && !v.Native:
		return sumDTypes[v.Natural]
	}
	return v.Natural
}

// sumDTypes hold the sum of one term from each rank, which the average of integers must not wrap.
var sumDTypes = map[DType]DType{I8: I32, U8: I32, I32: I64, U32: I64, I64: WideSum, U64: WideSum}

func (s *sizer) checkBound(b *Binding, value Value) error {
	if value.MaxBytes == nil {
		return nil
	}
	bound, err := s.eval(value.MaxBytes)
	wire, team := value.WireDType(), b.Sizes[value.Across]
	if least := team * wire.Bytes(); err == nil && bound < least {
		return fmt.Errorf("max_bytes is %d, too small for one %s element a rank with %s = %d: use %d or more", bound, wire, value.Across, team, least)
	}
	return err
}

var offsetKeys = map[Op]string{OpShift: "by", OpWindow: "before", OpSlice: "start"}

func (s *sizer) checkOffset(_ *Binding, value Value) error {
	if value.Offset == nil {
		return nil
	}
	offset, err := s.eval(value.Offset)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", offsetKeys[value.Op], err)
	case offset < -maxElements || offset > maxElements:
		return fmt.Errorf("%s is %d: use a value from -2^56 to 2^56", offsetKeys[value.Op], offset)
	}
	return nil
}

// checkAxes compares the axes that an op adds with the ones that it replaces.
func checkAxes(b *Binding, value Value) error {
	switch value.Op {
	case OpTopIndex:
		if b.Sizes[value.Into[0]] > b.Sizes[value.Axis] {
			return fmt.Errorf("top_k cannot pick %s out of %s: use at most %d for %s",
				b.spell(value.Into[0]), b.spell(value.Axis), b.Sizes[value.Axis], value.Into[0])
		}
		if b.Sizes[value.Axis] > math.MaxInt32 {
			return fmt.Errorf("an i32 cannot index %s: use a size below 2^31", b.spell(value.Axis))
		}
	case OpRename:
		for i, old := range value.From {
			if name := value.Into[i]; b.Sizes[old] != b.Sizes[name] {
				return fmt.Errorf("cannot rename %s to %s: use equal sizes, as with %s: %s under sizes", b.spell(old), b.spell(name), name, old)
			}
		}
	case OpReshape:
		if from, into := b.product(value.From), b.product(value.Into); from != into {
			return fmt.Errorf("cannot reshape %s = %d elements into %s = %d: use sizes with equal products",
				strings.Join(value.From, " * "), from, strings.Join(value.Into, " * "), into)
		}
	case OpSlice:
		if start := b.Eval(value.Offset); start < 0 || start+b.Sizes[value.Into[0]] > b.Sizes[value.Axis] {
			return fmt.Errorf("a slice of %s from %d does not lie within %s: use a start of 0 or more, with start + %s at most %s",
				b.spell(value.Into[0]), start, b.spell(value.Axis), value.Into[0], value.Axis)
		}
	case OpConcat:
		total := new(big.Int)
		for _, axis := range value.From {
			total.Add(total, big.NewInt(b.Sizes[axis]))
		}
		if sum := strings.Join(value.From, " + "); total.Cmp(big.NewInt(b.Sizes[value.Into[0]])) != 0 {
			return fmt.Errorf("cannot join %s = %v into %s: use their sum, as with %s: %[1]s under sizes", sum, total, b.spell(value.Into[0]), value.Into[0])
		}
	}
	return nil
}

func (b *Binding) spell(size string) string { return fmt.Sprintf("%s = %d", size, b.Sizes[size]) }

// product multiplies axes of one tensor, whose shape checkShape has bounded.
func (b *Binding) product(axes []string) int64 {
	n := int64(1)
	for _, axis := range axes {
		n *= b.Sizes[axis]
	}
	return n
}
