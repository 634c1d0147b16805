//go:build !cuda && !hip

package tensors

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/program"
)

func TestRunsOfAPiece(t *testing.T) {
	box := &Tile{
		typ: program.Type{DType: program.U8}, global: []int64{3, 4, 2},
		Box: program.Tile{Offset: []int64{1, 1, 0}, Shape: []int64{2, 2, 2}},
	}
	raw := make([]byte, 6)
	var lengths []int
	require.NoError(t, box.EachRun(Piece{First: 1, N: 6}, raw, func(run []byte, global int64) error {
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
			if NewTile("x", program.Type{Layout: layout}, b, rank).IsFirstCopy(b, rank) {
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
