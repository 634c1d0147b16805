package oracle

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/branch"
)

func TestConditionsThatWentOneWay(t *testing.T) {
	for steps, want := range map[string]string{
		"out: where(x > 0, x, 0)":                   "",
		"out: where(-(x + 1) * 2 > 9, x, 0)":        "-(x + 1) * 2 > 9 was never true",
		"out: where(x > 0 && x < 0, x, 0)":          "x > 0 && x < 0 was never true",
		"out: where(i, x, 0)":                       "i was never false",
		"out: min(x, 2)":                            "min(x, 2) never took 2",
		"out: max(x, -1)":                           "max(x, -1) never took -1",
		"out: relu(x * x)":                          "relu(x * x) never met a negative value",
		"out: x * max(n, 1) + (ranks > 1)":          "",
		"out: x * (index(n) < n)":                   "index(n) < n was never false",
		"a: {any: i, over: n}; out: x * a":          "any of i was never false",
		"out: {take: x, at: i, along: n}":           "i never held a negative id",
		"j: i - 2; out: {take: x, at: j, along: n}": "",
		"out: x; unused: \"where(x > 100, x, 0)\"":  "",
		"d: x / 3 * 3 - x; out: where(d > 0, x, x)": "d > 0 was never decided",
	} {
		f := load(t, 1, "sizes: {n: 3}\ninputs: {x: {dtype: f32, shape: [n]}, i: {dtype: i32, shape: [n]}}\n"+
			"outputs: {out: {dtype: f32, shape: [n]}}\nsteps:\n  "+strings.ReplaceAll(steps, "; ", "\n  "))
		f.set("x", -1, 0.7, 2).set("i", 1, 2, 1)
		tally := NewTally(f.program)
		f.RecordIn(tally)
		_, err := f.Verify(t.Context(), Request{Got: encode(program.F32, make([]float64, 3))})
		require.NoError(t, err)
		var missed []string
		for i, c := range branch.Conditions(f.program) {
			if text := c.Missed(tally.Ways()[i]); text != "" {
				missed = append(missed, c.Text+" "+text)
			}
		}
		assert.Equal(t, want, strings.Join(missed, "; "), steps)
	}
}
