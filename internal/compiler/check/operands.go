package check

import (
	"cmp"
	"slices"

	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/program"
)

func ids(operands ...*tensor) []program.ValueID {
	var ids []program.ValueID
	for _, t := range operands {
		ids = append(ids, t.id)
	}
	return ids
}

// arithmetic is the dtype of float arithmetic on the operands.
func arithmetic(operands ...*tensor) program.DType {
	if slices.ContainsFunc(operands, func(t *tensor) bool { return t.DType == program.F64 }) {
		return program.F64
	}
	return program.F32
}

// axisOf reads the axis under a key, which must be one of x that a step can work along. It fails for a nil x.
func (c *checker) axisOf(s *stepFields, key string, x *tensor) (axis, bool) {
	a, ok := c.axis(s.Get(key), x)
	return a, ok && x != nil && c.payload(x, a)
}

// someAxes reads the axes under a key, of which there must be one at least.
func (c *checker) someAxes(s *stepFields, key string, of *tensor, emptyFix string) ([]axis, bool) {
	axes, ok := c.axes(s.Get(key), of)
	if ok && len(axes) == 0 {
		where := cmp.Or(map[string]string{"over": "to go over"}[key], "under "+key)
		c.Errorf(s.Get(key).Pos, "%s needs at least one axis %s", s.op, where).Fix("%s", emptyFix)
		return nil, false
	}
	return axes, ok
}

// moved starts the value of an op that keeps x's type, and communicates if its axis is split.
func moved(op program.Op, x *tensor, a axis) *program.Value {
	across, _ := x.Layout.SplitOf(a.name)
	return &program.Value{Op: op, Type: x.Type, Args: ids(x), Axis: a.name, Across: across}
}

// additive reports whether t is finished or a partial sum, to whose terms an op can add zeros.
func (c *checker) additive(t *tensor, op string) bool { return isLinear(t.Type) || c.finished(t, op) }

// wholeAxis reports whether a is an axis of x that no rank holds only a block of, which op requires.
func (c *checker) wholeAxis(op string, x *tensor, a axis) bool {
	if dim, split := x.Layout.SplitOf(a.name); split {
		c.notWhole(op, x, a).
			Fix("%s, or move the split with {all_to_all: %s, split: axis%s}", wholeFix(x, dim), x.name, acrossText(dim))
		return false
	}
	return c.payload(x, a)
}

func (c *checker) notWhole(op string, x *tensor, a axis) *diag.Error {
	return c.Errorf(a.pos, "%s needs the whole of %s on each rank, but %s is %s", op, a.name, x.name, describe(x.Layout))
}

// fresh reports whether a step on x can add axes to the ones that are taken.
func (c *checker) fresh(x *tensor, taken []string, added ...axis) bool {
	for _, a := range added {
		if slices.Contains(taken, a.name) || x.Layout.Rows != nil && a.name == x.Layout.Rows.Among {
			c.Errorf(a.pos, "the axis %s is already in use: %s has shape %s", a.name, x.name, shapeText(x.Axes)).
				Fix("declare another size for the new axis; for one of this extent, write %s2: %[1]s", a.name)
			return false
		}
		taken = union(taken, []string{a.name})
	}
	return true
}

// replaced returns axes with into where the first of from stood, and without the rest of from.
func replaced(axes, from, into []string) []string {
	first := slices.IndexFunc(axes, func(name string) bool { return slices.Contains(from, name) })
	return append(append(without(axes[:first]), into...), without(axes[first:], from...)...)
}

// reducedDType is the dtype of a local reduction or a scan of x.
func reducedDType(x *tensor, kind program.Reduction) program.DType {
	switch {
	case kind.IsLogical():
		return program.I32
	case x.DType.IsFloat() || kind == program.Mean:
		return arithmetic(x)
	case kind == program.Sum || kind == program.Prod:
		return program.I64
	}
	return x.DType
}
