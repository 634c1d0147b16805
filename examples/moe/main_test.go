package main

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/examples/groupnorm/groupnorm"
	"github.com/cclgen/cclgen/examples/moe/moe"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// reference computes one element of a step's result in plain Go.
func reference(step, i int64) float64 {
	sizes := moe.DefaultSizes()
	b := batch{step, sizes.Experts}
	token, column := i/sizes.Hidden, i%sizes.Hidden
	var out float64
	for slot := token * sizes.Slots; slot < (token+1)*sizes.Slots; slot++ {
		row := int64(b.expert(slot))*sizes.Hidden + column
		h := float64(bias(row).Float32())
		for j := range sizes.Hidden {
			h += float64(b.x(token*sizes.Hidden+j).Float32() * weight(row*sizes.Hidden+j).Float32())
		}
		out += float64(b.gate(slot)) * h / 2 * (1 + math.Erf(h/math.Sqrt2))
	}
	return out
}

func TestAgainstPlainGo(t *testing.T) {
	for _, ranks := range []int{1, 3, 4} {
		var compared atomic.Int64
		require.NoError(t, cclgenrt.Start(t.Context(), ranks, func(ctx context.Context, rank *cclgenrt.Rank) error {
			return decode(ctx, rank, []int64{5, 13, 0, 2}, func(step int64, shape cclgenrt.Shape, got []cclgenrt.BF16) {
				for i, want := range tile(shape, func(i int64) float64 { return reference(step, i) }) {
					compared.Add(1)
					if !assert.InDelta(t, want, got[i].Float32(), 0.01+0.02*math.Abs(want),
						"step %d, rank %d of %d, element %d", step, rank.Index(), ranks, i) {
						return
					}
				}
			})
		}))
		assert.Equal(t, 20*moe.DefaultSizes().Hidden, compared.Load())
	}
}

func TestTwoKernelsOnOneWorld(t *testing.T) {
	require.NoError(t, cclgenrt.Start(t.Context(), 3, func(ctx context.Context, rank *cclgenrt.Rank) error {
		norm, err := groupnorm.New(ctx, rank, groupnorm.DefaultSizes())
		if err != nil {
			return err
		}
		in, out, err := norm.Alloc()
		if err != nil {
			return err
		}
		want := func(n int64) []float32 { return tile(cclgenrt.Shape{Local: []int64{n}, Offset: []int64{0}}, seven) }
		for _, b := range []*cclgenrt.Buffer[float32]{in.X, in.Gamma, in.Beta} {
			err = errors.Join(err, b.Upload(want(b.Len())))
		}
		if err := errors.Join(err, decode(ctx, rank, []int64{4}, func(int64, cclgenrt.Shape, []cclgenrt.BF16) {})); err != nil {
			return err
		}
		call, err := norm.Start(ctx, groupnorm.Params{Eps: 1}, in, out)
		for ended := false; !ended && err == nil; runtime.Gosched() {
			ended, err = call.Test()
		}
		got := make([]float32, out.Out.Len())
		if err := errors.Join(err, out.Out.Download(got)); err != nil {
			return err
		}
		assert.InDeltaSlice(t, want(out.Out.Len()), got, 1e-4, "a constant normalizes to 0, which leaves beta")
		return nil
	}))
}

func seven(int64) float32 { return 7 }
