package oracle

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cclgen/cclgen/runtime/internal/tensor"
	"github.com/cclgen/cclgen/runtime/program"
)

// comparison is the state of one call to Verify.
type comparison struct {
	evaluator
	output program.Output
	tile   region
	got    tensor.Source
	report Report

	replicated bool // other ranks hold the same tile
}

func (c *comparison) compare(r region) error {
	t := c.output.Type
	raw, err := readRaw(c.got, 0, t, c.tile, r)
	defer bytePool.put(raw)
	if err != nil {
		return err
	}
	c.report.Checked += r.count(t.Axes)
	var key cellKey
	if c.replicated {
		if key = c.keyOf(r, raw); c.passed.has(key) {
			return nil
		}
	}
	want, err := c.evaluate(c.output.Value, r)
	if err != nil {
		return err
	}
	if want.dtype == t.DType {
		want = want.round()
	}
	want = want.convert(t.DType).arrange(r, t.Axes)
	defer want.release()
	got := decodeBlock(raw, t)
	defer got.release()

	wrong, first := 0, 0
	for i := len(got.floats) - 1; i >= 0; i-- {
		if g, w := &got.floats[i], &want.floats[i]; g.nan && !w.nan || !g.nan && !w.contains(g.lo) {
			wrong, first = wrong+1, i
		}
	}
	ints := integersOf(t.DType)
	for i := len(got.ints) - 1; i >= 0; i-- {
		if !ints.allows(want.ints[i], got.ints[i].lo) {
			wrong, first = wrong+1, i
		}
	}
	c.report.Wrong += int64(wrong)
	if wrong > 0 {
		c.note(r, first, got, want)
	} else if c.replicated {
		c.passed.add(key)
	}
	return nil
}

// note records element i of a region as the first mismatch, unless an earlier one is known.
func (c *comparison) note(r region, i int, got, want block) {
	t := c.output.Type
	m := &Mismatch{Output: c.output.Name, Rank: r.rank, Index: []int64{}}
	if isPartial(t) {
		term, _ := c.binding.Term(t.Layout, r.rank)
		m.Index = append(m.Index, term)
	}
	element := r.elements(t.Axes).cell(int64(i))
	for _, axis := range t.Axes {
		m.Index = append(m.Index, element.along(axis).start)
	}
	if c.report.First != nil && slices.Compare(c.report.First.Index, m.Index) < 0 {
		return
	}
	if t.DType.IsFloat() {
		m.Got, _ = got.floats[i].describe(t.DType)
		m.Want, m.Tolerance = want.floats[i].describe(t.DType)
	} else {
		m.Got, m.Want = got.ints[i].describe(t.DType), want.ints[i].describe(t.DType)
	}
	c.report.First = m
}

// describe returns the middle of a span, and how far the ends are from it.
func (a span) describe(dtype program.DType) (text string, tolerance float64) {
	width := 32
	if dtype == program.F64 {
		width = 64
	}
	format := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, width) }
	switch {
	case !a.hasNumbers():
		return format(math.NaN()), 0
	case a.lo == a.hi:
		text = format(a.hi)
	case a.hasInfinity():
		text = format(a.lo) + " to " + format(a.hi)
	default:
		var middle float64
		middle, tolerance = a.centre()
		text = format(middle)
	}
	if a.nan {
		text += " or NaN"
	}
	return text, tolerance
}

func (a intSpan) describe(dtype program.DType) string {
	t := integersOf(dtype)
	if a.isExact() {
		return t.big(a.lo).String()
	}
	if a.only != nil {
		var texts []string
		for _, x := range *a.only {
			texts = append(texts, t.big(x).String())
		}
		return strings.Join(texts, " or ")
	}
	return t.big(a.lo).String() + " to " + t.big(a.hi).String()
}
