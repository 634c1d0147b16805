package oracle

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMovesByHand(t *testing.T) {
	for _, c := range []struct {
		step, shape string
		want, wrong []float64
	}{
		{"{shift: x, along: n}", "m, n", []float64{0, 1, 2, 0, 4, 5}, []float64{2, 3, 0, 5, 6, 0}},
		{"{shift: x, along: n, by: -2}", "m, n", []float64{3, 0, 0, 6, 0, 0}, []float64{2, 3, 0, 5, 6, 0}},
		{"{shift: x, along: n, by: -4, wrap: true}", "m, n", []float64{2, 3, 1, 5, 6, 4}, []float64{2, 3, 0, 5, 6, 0}},
		{"{shift: x, along: m, by: 5000000000}", "m, n", []float64{0, 0, 0, 0, 0, 0}, []float64{4, 5, 6, 1, 2, 3}},
		{"{window: x, along: m, into: two}", "m, n, two",
			[]float64{1, 4, 2, 5, 3, 6, 4, 0, 5, 0, 6, 0}, []float64{0, 1, 0, 2, 0, 3, 1, 4, 2, 5, 3, 6}},
		{"{window: x, along: n, into: two, before: 2}", "two, m, n",
			[]float64{0, 0, 1, 0, 0, 4, 0, 1, 2, 0, 4, 5}, []float64{0, 1, 2, 0, 4, 5, 1, 2, 3, 4, 5, 6}},
		{"{slice: x, along: n, start: 1, into: two}", "m, two", []float64{2, 3, 5, 6}, []float64{1, 2, 4, 5}},
		{"{concat: [x, y], along: [n, two], into: five}", "m, five",
			[]float64{1, 2, 3, 7, 9, 4, 5, 6, 8, 10}, []float64{1, 2, 3, 7, 8, 4, 5, 6, 9, 10}},
		{"{rename: y, axes: {m: two, two: m}}", "two, m", []float64{7, 9, 8, 10}, []float64{7, 8, 9, 10}},
		{"{reshape: x, from: [n, m], into: [six]}", "six", []float64{1, 4, 2, 5, 3, 6}, []float64{1, 2, 3, 4, 5, 6}},
		{"{reshape: x, from: [m, n], into: [n, two]}", "two, n", []float64{1, 3, 5, 2, 4, 6}, []float64{1, 2, 3, 4, 5, 6}},
		{"{take: x, at: ids, along: n, outside: zero}", "m, two", []float64{3, 0, 4, 0}, []float64{3, 3, 4, 6}},
		{"{take: y, at: ids, along: two, outside: zero}", "m, two", []float64{0, 0, 8, 0}, []float64{0, 0, 7, 0}},
	} {
		t.Run(c.step, func(t *testing.T) {
			f := load(t, 2, fmt.Sprintf(`
sizes: {m: 2, n: 3, two: 2, five: 5, six: 6}
inputs: {x: {dtype: i32, shape: [m, n]}, y: {dtype: i32, shape: [two, m]}, ids: {dtype: i64, shape: [m, two]}}
outputs: {out: {dtype: i32, shape: [%s]}}
steps: {out: %s}`, c.shape, c.step)).set("x", 1, 2, 3, 4, 5, 6).set("y", 7, 8, 9, 10).set("ids", 2, -1, 0, 3)
			f.acceptsOnly(c.want...)
			f.rejects(c.wrong...)
		})
	}
}

// Each result has a closed form, and is cut into many regions that line up with nothing.
func TestMovesAcrossRegions(t *testing.T) {
	for _, c := range []struct{ shape, steps, want string }{
		{"m, n", "got: {shift: x, along: n, by: -4097, wrap: true}", "index(m) * 100000 + (index(n) + 4097) % n"},
		{"m, n, taps", "got: {window: x, along: n, into: taps, before: 0}",
			"where(index(n) + index(taps) < n, index(m) * 100000 + index(n) + index(taps), 0)"},
		{"taps, m, b, a", "got: {reshape: x, from: [n], into: [a, b, taps]}", "index(m) * 100000 + (index(a) * b + index(b)) * taps + index(taps)"},
		{"flat", "y: {reshape: x, from: [n], into: [a, b, taps]}\n  got: {reshape: y, from: [a, m, b, taps], into: [flat]}",
			"div(index(flat), 273) % m * 100000 + div(index(flat), 273 * m) * 273 + index(flat) % 273"},
		{"m, flat", "got: {concat: [x, x, x], along: [n, n, n], into: flat}", "index(m) * 100000 + index(flat) % n"},
		{"flat, m", "ids: index(flat) * 7919 % n\n  got: {take: x, at: ids, along: n}", "index(m) * 100000 + ids"},
		{"m, a", "ids: (index(a) + index(m)) * 7919 % n\n  got: {take: x, at: ids, along: n}", "index(m) * 100000 + ids"},
		{"m, n", "got: {scan: x, along: n, exclusive: true}", "index(m) * 100000 * index(n) + div(index(n) * (index(n) - 1), 2)"},
		{"m, n", "got: {scan: x, along: m}", "50000 * index(m) * (index(m) + 1) + index(n) * (index(m) + 1)"},
		{"b, m", "top: {top_k: x, over: n, into: b}\n  got: top.value + top.index", "index(m) * 100000 + 2 * (n - 1 - index(b))"},
	} {
		t.Run(c.steps, func(t *testing.T) {
			f := load(t, 1, fmt.Sprintf(`
sizes: {m: 3, a: 67, b: 91, taps: 3, n: a * b * taps, flat: m * n}
inputs: {zero: {dtype: i64, shape: [], fill: {constant: 0}}}
outputs: {out: {dtype: i64, shape: [%s]}}
steps:
  x: zero + index(m) * 100000 + index(n)
  %s
  out: got - (%s)`, c.shape, c.steps, c.want))
			axes := f.program.Outputs[0].Type.Axes
			f.acceptsOnly(make([]float64, f.whole(axes).count(axes))...)
		})
	}
}

func TestOpsOnRows(t *testing.T) {
	f := load(t, 2, `
sizes: {tokens: 3, slots: 1, experts: 2, hidden: 4, a: 2, b: 2, one: 1}
inputs:
  x:     {dtype: f32, shape: [tokens, hidden], split: tokens}
  ids:   {dtype: i32, shape: [tokens, slots], split: tokens}
  table: {dtype: f32, shape: [experts, b], split: experts}
outputs: {out: {dtype: f32, shape: [tokens, a, one], split: tokens}}
steps:
  rows:    {dispatch: x, to: ids, among: experts}
  moved:   {shift: rows, along: hidden, wrap: true}
  running: {scan: moved, along: hidden}
  pairs:   {reshape: running, from: [hidden], into: [a, b]}
  top:     {top_k: pairs, over: b, into: one}
  bonus:   {take: table, at: top.index, along: b}
  h:       top.value + bonus
  out:     {combine: h}`).set("ids", 1, 0, 1).set("table", 100, 200, 300, 400).
		set("x", 1, 2, -3, 4, -1, -2, 3, 4, 0, 0, 0, 0)
	f.acceptsOnly(405, 307, 104, 204, 300, 300)
}

func TestAnIDPastTheTableIsAnError(t *testing.T) {
	for dtype, id := range map[string]float64{"i32": 3, "u64": 1 << 63} {
		_, err := load(t, 1, fmt.Sprintf(`
sizes: {n: 2, vocab: 3}
inputs: {table: {dtype: f32, shape: [vocab]}, ids: {dtype: %s, shape: [n]}}
outputs: {out: {dtype: f32, shape: [n]}}
steps: {out: {take: table, at: ids, along: vocab}}`, dtype)).set("ids", 2, id).verify(0, 0, allZeros)
		require.ErrorContains(t, err, fmt.Sprintf("ids holds the id %.0f, but size vocab is 3", id))
	}
}

func TestTakeAlongASplitAxisGivesTerms(t *testing.T) {
	f := load(t, 2, `
sizes: {n: 3, vocab: 3}
inputs: {table: {dtype: i64, shape: [vocab], split: vocab}, ids: {dtype: u64, shape: [n]}}
outputs: {out: {dtype: i64, shape: [n], partial: sum}}
steps:
  part: {take: table, at: ids, along: vocab, outside: zero}
  out:  {shift: part, along: n, wrap: true}`).set("ids", 2, 0, 1<<64)
	const big = 1<<62 + 1
	f.inputs[0] = encodeInts("i64", []int64{big, 5, -big})
	require.Nil(t, f.judgeInts(0, 0, big, 0, -big, 0).First)
	require.EqualValues(t, 1, f.judgeInts(0, 0, big-1, 0, -big, 0).Wrong)
	require.EqualValues(t, 2, f.judgeInts(0, -big, big, 0, 0, 0).Wrong)
}
