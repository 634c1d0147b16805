package oracle

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/program/tensor"
)

func TestEqualCopiesAreEvaluatedOnce(t *testing.T) {
	f := load(t, 4, `
sizes: {n: 20000}
inputs: {x: {dtype: f32, shape: [n], partial: sum}}
outputs: {out: {dtype: f32, shape: [n]}}
steps: {out: {all_reduce: x}}`)
	f.inputs[0] = allZeros
	bytes := f.countReads()
	verify := func(rank int, got tensor.Source) *Comparison {
		report, err := f.verify(0, rank, got)
		require.NoError(t, err)
		assert.EqualValues(t, 20000, report.Compared)
		return report
	}
	for rank := range 4 {
		assert.Zero(t, verify(rank, allZeros).Wrong)
	}
	assert.EqualValues(t, 4*4*20000, bytes.Load())
	for rank := range 4 {
		assert.EqualValues(t, 1, verify(rank, zerosBut(5000, 4)).Wrong, "a wrong copy fails on rank %d", rank)
	}
}

func TestBitsThatPassInOnePlaceFailInAnother(t *testing.T) {
	f := load(t, 4, `
sizes: {n: 2}
mesh: {tp: 2, dp: 2}
inputs: {x: {dtype: f32, shape: [n], split: {n: tp}}, y: {dtype: f32, shape: [], partial: {tp: sum}}}
outputs: {out: {dtype: f32, shape: [n], split: {n: tp}}, term: {dtype: f32, shape: [], partial: {tp: sum}}}
steps: {out: x * 2, term: y * 2}`).set("x", 0, 1).set("y", 0, 1)
	for output := range 2 {
		for rank := range 4 {
			report, err := f.verify(output, rank, allZeros)
			require.NoError(t, err)
			assert.EqualValues(t, rank/2, report.Wrong, "output %d on rank %d", output, rank)
		}
	}
}
