package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/runtime/program"
)

func isSplit(l program.Layout) bool   { return len(l.Splits) > 0 }
func isPartial(l program.Layout) bool { return len(l.Partials) > 0 }

// partialOf returns the reduction that a layout awaits, or "".
func partialOf(l program.Layout) program.Reduction {
	if !isPartial(l) {
		return ""
	}
	return l.Partials[0].Reduce
}

// isLinear reports whether sums and scaling of t's terms carry over to its value. The average of
// integers truncates, so they do not there.
func isLinear(t program.Type) bool {
	kind := partialOf(t.Layout)
	return kind == program.Sum || kind == program.Avg && t.DType.IsFloat()
}

// describe puts a layout in words that follow "is".
func describe(l program.Layout) string {
	var parts []string
	for _, split := range l.Splits {
		parts = append(parts, "split on "+split.Axis)
	}
	for _, partial := range l.Partials {
		parts = append(parts, "a partial "+string(partial.Reduce))
	}
	switch {
	case l.Rows != nil:
		return "dispatched rows"
	case parts == nil:
		return "whole on every rank"
	}
	return strings.Join(parts, " and ")
}

func finishFix(name string) string {
	return fmt.Sprintf("reduce it first, in a step {all_reduce: %s} or {reduce_scatter: %s, split: axis}", name, name)
}

// finished reports whether t is not partial, which op requires.
func (c *checker) finished(t *tensor, op string) bool {
	if isPartial(t.Layout) {
		c.Errorf(t.pos, "%s is %s, which %s cannot take", t.name, describe(t.Layout), op).Fix("%s", finishFix(t.name))
		return false
	}
	return true
}

// meet returns the type, less its dtype, of a result that has the given axes and lines its operands
// up element by element. Which uses of a partial are sound is for the caller to check.
func (c *checker) meet(operands []*tensor, axes []string) (program.Type, bool) {
	if i := slices.IndexFunc(operands, func(t *tensor) bool { return t.Layout.Rows != nil }); i >= 0 {
		return c.meetRows(operands[i], operands, axes)
	}
	result := program.Type{Axes: axes}
	owners := map[string]*tensor{} // by mesh dimension: the first operand that is not whole along it
	for _, t := range operands {
		for _, split := range t.Layout.Splits {
			if owner := owners[split.Dim]; owner == nil {
				owners[split.Dim] = t
				result.Layout.Splits = append(result.Layout.Splits, split)
			} else if !slices.Contains(owner.Layout.Splits, split) {
				return result, c.conflict(owner, t)
			}
		}
		for _, partial := range t.Layout.Partials {
			if owner := owners[partial.Dim]; owner == nil {
				owners[partial.Dim] = t
				result.Layout.Partials = append(result.Layout.Partials, partial)
			} else if !slices.Contains(owner.Layout.Partials, partial) {
				return result, c.conflict(owner, t)
			}
		}
	}
	return result, true
}

// conflict reports two operands whose layouts cannot meet, and returns false.
func (c *checker) conflict(first, second *tensor) bool {
	e := c.Errorf(second.pos, "%s is %s, but %s is %s", second.name, describe(second.Layout), first.name, describe(first.Layout))
	switch {
	case isPartial(second.Layout):
		e.Fix("%s", finishFix(second.name))
	case isPartial(first.Layout):
		e.Fix("%s", finishFix(first.name))
	default:
		e.Fix("make one of them whole first, in a step {all_gather: %s} or {all_gather: %s}", second.name, first.name)
	}
	return false
}

func (c *checker) meetRows(first *tensor, operands []*tensor, axes []string) (program.Type, bool) {
	rows := first.Layout.Rows
	for _, t := range operands {
		switch {
		case t.Layout.Rows != nil:
			if t.Layout.Rows.Dispatch == rows.Dispatch {
				continue
			}
			c.Errorf(t.pos, "%s and %s are rows of different dispatches", t.name, first.name).
				Fix("combine each of them first, and work on the results")
		case !c.finished(t, "a step on dispatched rows"):
		case slices.Contains(t.Axes, rows.Token):
			c.Errorf(t.pos, "%s has the token axis %s, but %s is dispatched rows, which have left their tokens' ranks", t.name, rows.Token, first.name).
				Fix("use it before the dispatch, after the combine, or as the combine's weights")
		case isSplit(t.Layout) && !slices.Equal(t.Layout.Splits, []program.Split{{Axis: rows.Among, Dim: rows.Dim}}):
			c.Errorf(t.pos, "%s is %s, but dispatched rows meet only tensors that are whole or split on %s", t.name, describe(t.Layout), rows.Among).
				Fix("make it whole first, in a step {all_gather: %s}", t.name)
		default:
			continue
		}
		return program.Type{}, false
	}
	return program.Type{
		Axes:   union([]string{rows.Token, rows.Slot}, without(axes, rows.Among)),
		Layout: program.Layout{Rows: rows},
	}, true
}

// payload reports whether axes are axes of t that an op can work along. Of dispatched rows, a rank
// holds only scattered tokens and slots.
func (c *checker) payload(t *tensor, axes ...axis) bool {
	if rows := t.Layout.Rows; rows != nil {
		for _, a := range axes {
			if a.name == rows.Token || a.name == rows.Slot || a.name == rows.Among {
				c.Errorf(a.pos, "%s is dispatched rows, which are spread over the ranks along %s", t.name, a.name).
					Fix("work along the other axes here; {combine: %s} sums over %s and brings the tokens home", t.name, rows.Slot)
				return false
			}
		}
	}
	return c.has(t, axes...)
}

// fold returns t without the axes that a reduction folds. A split among them leaves a partial.
func fold(t program.Type, over []string, kind program.Reduction) program.Type {
	layout := program.Layout{Partials: slices.Clone(t.Layout.Partials), Rows: t.Layout.Rows}
	for _, split := range t.Layout.Splits {
		if slices.Contains(over, split.Axis) {
			layout.Partials = append(layout.Partials, program.Partial{Dim: split.Dim, Reduce: kind})
		} else {
			layout.Splits = append(layout.Splits, split)
		}
	}
	return program.Type{DType: t.DType, Axes: without(t.Axes, over...), Layout: layout}
}
