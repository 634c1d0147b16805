package main

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/examples/groupnorm/groupnorm"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// reference computes one element of the result in plain Go.
func reference(sizes groupnorm.Sizes, eps float64, i int64) float32 {
	n := sizes.Channels / sizes.Groups * sizes.Pixels // a group is contiguous
	first := i / n * n
	var mean, variance float64
	for j := range n {
		mean += float64(x(first+j)) / float64(n)
	}
	for j := range n {
		variance += math.Pow(float64(x(first+j))-mean, 2) / float64(n)
	}
	channel := i / sizes.Pixels % sizes.Channels
	return float32((float64(x(i))-mean)/math.Sqrt(variance+eps))*gamma(channel) + beta(channel)
}

func TestAgainstPlainGo(t *testing.T) {
	sizes := groupnorm.Sizes{Batch: 2, Channels: 12, Pixels: 17, Groups: 3}
	params := groupnorm.Params{Eps: 0.25} // large enough to show
	for _, ranks := range []int{1, 4, 5} {
		require.NoError(t, cclgenrt.Start(t.Context(), ranks, func(ctx context.Context, rank *cclgenrt.Rank) error {
			got, shape, err := normalize(ctx, rank, sizes, params)
			if err != nil {
				return err
			}
			want := tile(shape, func(i int64) float32 { return reference(sizes, params.Eps, i) })
			assert.NotEmpty(t, want)
			assert.InDeltaSlice(t, want, got, 1e-4, "rank %d of %d", rank.Index(), ranks)
			return nil
		}))
	}
}

func TestAForgottenFieldIsRefusedAndADeliberateZeroIsNot(t *testing.T) {
	require.NoError(t, cclgenrt.Start(t.Context(), 2, func(ctx context.Context, rank *cclgenrt.Rank) error {
		sizes, params := groupnorm.DefaultSizes(), groupnorm.DefaultParams()
		forgetful := sizes
		if rank.Index() == 1 { // and every rank hears of it
			forgetful = groupnorm.Sizes{Batch: 2, Channels: 8, Groups: 2}
		}
		_, _, err := normalize(ctx, rank, forgetful, params)
		assert.ErrorIs(t, err, cclgenrt.ErrBadInput)
		assert.ErrorContains(t, err, "size pixels is left out")

		_, _, err = normalize(ctx, rank, sizes, groupnorm.Params{})
		assert.ErrorIs(t, err, cclgenrt.ErrBadInput)
		assert.ErrorContains(t, err, "Params.Eps is left out")

		sizes.Batch, params.Eps = 0, 0
		got, _, err := normalize(ctx, rank, sizes, params)
		assert.Empty(t, got)
		return err
	}))
}
