package oracle

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

const screened = 819200

// sampled returns an all-gather whose budget is a small part of it, and its right output.
func sampled(t *testing.T) (fixture, []float64) {
	f := load(t, 2, `
sizes: {n: 819200}
inputs: {x: {dtype: f32, shape: [n], split: n}}
outputs: {out: {dtype: f32, shape: [n]}}
steps: {out: {all_gather: x}}`)
	f.budget = 4e6
	return f, f.input("x")
}

func TestSamplesVaryWithTheSeed(t *testing.T) {
	f, _ := sampled(t)
	seen := map[int64]int{}
	for seed := range uint64(20) {
		c, err := f.Verify(t.Context(), Request{Got: allZeros, Seed: seed})
		require.NoError(t, err)
		require.Less(t, c.Compared, c.Total/4)
		for cell := range c.visited {
			seen[cell]++
		}
	}
	assert.Greater(t, len(seen), 50)
	assert.Equal(t, 20, seen[0], "the first cell is always compared")
}

func TestScreeningFindsWhatTheSampleLeavesOut(t *testing.T) {
	f, right := sampled(t)
	// The fault goes into a cell that this run's sample has left out.
	screen := func(f fixture, rank int, peer tensor.Source, spoil func(got tensor.Memory, at int)) *Comparison {
		got := encode(program.F32, right)
		c, err := f.verify(0, rank, got)
		require.NoError(t, err)
		require.Zero(t, c.Wrong)
		size := c.cells.shape[0]
		for cell := range c.cells.cells {
			if seen, _ := f.plan().copies.find(c.keyOf(cell, got.Raw[4*size*cell:][:4*size])); !c.visited[cell] && seen == nil {
				spoil(got, int(cell*size)+77)
				break
			}
		}
		require.NoError(t, c.Screen(t.Context(), peer))
		return c
	}
	set := func(values ...float64) func(tensor.Memory, int) {
		return func(got tensor.Memory, at int) { tensor.EncodeFloats(got.Raw[4*at:], program.F32, values) }
	}
	fresh := func() fixture { f, _ := sampled(t); return f }

	c := screen(f, 0, nil, set())
	assert.Equal(t, []int64{0, screened}, []int64{c.Wrong, c.Compared + c.Screened})
	assert.Less(t, c.Compared, c.Total/4)
	assert.EqualValues(t, 1, screen(f, 1, nil, set(0.5)).Wrong, "it differs from the other rank's copy")

	for name, spoil := range map[string]func(tensor.Memory, int){
		"poison":   func(got tensor.Memory, at int) { copy(got.Raw[4*at:], slices.Repeat([]byte{0xFF}, 4)) },
		"infinity": set(math.Inf(1)),
		"outlier":  set(7),
		"zeros":    set(make([]float64, 8)...),
	} {
		assert.Positive(t, screen(fresh(), 0, nil, spoil).Wrong, name)
	}

	peer := encode(program.F32, right)
	nudge := func(got tensor.Memory, at int) { set(right[at]+1e-5)(got, at) }
	assert.EqualValues(t, 1, screen(fresh(), 0, peer, nudge).Wrong)
	assert.Zero(t, screen(fresh(), 0, allZeros, set()).Wrong, "only the reference can make a FAIL")
}
