package tensor

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/program"
)

func TestRuns(t *testing.T) {
	type runs = [][3]int64
	for _, c := range []struct {
		shape, offset, extent []int64
		maxLen                int64
		want                  runs
	}{
		{nil, nil, nil, 9, runs{{0, 0, 1}}},
		{[]int64{4, 3}, []int64{1, 0}, []int64{2, 3}, math.MaxInt64, runs{{3, 0, 6}}},
		{[]int64{4, 3}, []int64{1, 0}, []int64{2, 3}, 4, runs{{3, 0, 4}, {7, 4, 2}}},
		{[]int64{2, 4, 3}, []int64{0, 2, 0}, []int64{2, 1, 3}, 9, runs{{6, 0, 3}, {18, 3, 3}}},
		{[]int64{4, 3}, []int64{4, 0}, []int64{0, 3}, 9, nil},
		{[]int64{3, 1 << 40}, []int64{1, 5}, []int64{2, 1}, 9, runs{{1<<40 + 5, 0, 1}, {2<<40 + 5, 1, 1}}},
	} {
		var got runs
		require.NoError(t, Runs(c.shape, program.Tile{Offset: c.offset, Shape: c.extent}, c.maxLen,
			func(global, local, n int64) error {
				got = append(got, [3]int64{global, local, n})
				return nil
			}))
		assert.Equal(t, c.want, got)
	}
	stop := errors.New("stop")
	assert.Equal(t, stop, Runs(nil, program.Tile{}, 1, func(_, _, _ int64) error { return stop }))
}

func TestMemoryRefusesReadsOutside(t *testing.T) {
	m, dst := Memory{program.F16, []byte{1, 2, 3, 4}}, make([]byte, 2)
	require.NoError(t, m.ReadAt(dst, 1))
	assert.Equal(t, []byte{3, 4}, dst)
	assert.Error(t, m.ReadAt(dst, 2))
	assert.Error(t, m.ReadAt(dst, -1))
	assert.Error(t, m.ReadAt(dst[:1], 0))
}

func TestIntegersSaturateAndRoundTrip(t *testing.T) {
	for dtype, want := range map[program.DType][]int64{
		program.I8:  {-128, 127, 2, 0},
		program.U8:  {0, 255, 2, 0},
		program.I32: {math.MinInt32, math.MaxInt32, 2, 0},
		program.U32: {0, math.MaxUint32, 2, 0},
		program.I64: {math.MinInt64, math.MaxInt64, 2, 0},
		program.U64: {0, -1, 2, 0},
	} {
		raw, got := make([]byte, 4*dtype.Bytes()), make([]int64, 4)
		EncodeInts(raw, dtype, []int64{ToInt(dtype, -1e30), ToInt(dtype, 0x1p64), ToInt(dtype, 2.5), ToInt(dtype, math.NaN())})
		DecodeInts(got, dtype, raw)
		assert.Equal(t, want, got, dtype)
	}
}
