//go:build !cuda && !hip

package harness

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/program"
)

func TestRunsOfAPiece(t *testing.T) {
	box := &tile{
		typ: program.Type{DType: program.U8}, global: []int64{3, 4, 2},
		box: program.Tile{Offset: []int64{1, 1, 0}, Shape: []int64{2, 2, 2}},
	}
	raw := make([]byte, 6)
	var lengths []int
	require.NoError(t, box.eachRun(piece{first: 1, n: 6}, raw, func(run []byte, global int64) error {
		lengths = append(lengths, len(run))
		for i := range run {
			run[i] = byte(global) + byte(i)
		}
		return nil
	}))
	assert.Equal(t, []byte{11, 12, 13, 18, 19, 20}, raw)
	assert.Equal(t, []int{3, 3}, lengths)
}

func TestOneRankWritesEachTile(t *testing.T) {
	b := &program.Binding{Ranks: 4, Mesh: []program.MeshExtent{{Name: "dp", Extent: 2}, {Name: "tp", Extent: 2}}}
	writers := func(layout program.Layout) (ranks []int) {
		for rank := range b.Ranks {
			if newTile("x", program.Type{Layout: layout}, b, rank).isFirstCopy(b, rank) {
				ranks = append(ranks, rank)
			}
		}
		return ranks
	}
	assert.Equal(t, []int{0}, writers(program.Layout{}))
	assert.Equal(t, []int{0, 2}, writers(program.Layout{Splits: []program.Split{{Axis: "n", Dim: "dp"}}}))
	assert.Equal(t, []int{0, 1}, writers(program.Layout{Partials: []program.Partial{{Dim: "tp"}}}))
	assert.Equal(t, []int{0, 1, 2, 3}, writers(program.Layout{Partials: []program.Partial{{Dim: "dp"}, {Dim: "tp"}}}))
	assert.Equal(t, []int{2}, writers(program.Layout{Roots: []program.Root{{Dim: "dp", At: 1}}}))
}

func TestTheSlowestRankCounts(t *testing.T) {
	const us = time.Microsecond
	r := newReport()
	r.record([]result{{Times: []time.Duration{9 * us, us, 2 * us, us}}, {Times: []time.Duration{us, 5 * us, us, 4 * us}}})
	assert.Equal(t, &timing{Min: 2, Median: 4.5, P99: 9}, r.Time)
}

func TestEachNodeIsAPoolOfMemory(t *testing.T) {
	ranks := []memoryUse{{2048, 3072, "a"}, {2048, 3072, "b"}}
	assert.NoError(t, checkFit(ranks, true))
	assert.ErrorContains(t, checkFit(append(ranks, ranks[1]), true), "need 4.0 KiB over the ranks on b, and 3.0 KiB")
}

func TestGPUsDoNotPoolMemory(t *testing.T) {
	ranks := []memoryUse{{Needed: 2048, Available: 3072}, {Needed: 2048, Available: 3072}}
	assert.NoError(t, checkFit(ranks, false))
	assert.ErrorContains(t, checkFit(ranks, true), "need 4.0 KiB over all ranks, and 3.0 KiB is available")
	ranks[1].Available = 1024
	assert.ErrorContains(t, checkFit(ranks, false), "need 2.0 KiB on the GPU of rank 1, and 1.0 KiB is available")
}
