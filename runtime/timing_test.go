//go:build !cuda && !hip

package cclgenrt_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/testing/testkernel"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

func (f *fixture) time(ctx context.Context, calls int, blocking bool, fault float64) error {
	_, err := f.kernel.Time(ctx, calls, blocking, []float64{fault}, f.grad, f.a, f.b, f.out, f.both)
	return err
}

func TestTimeMakesEveryCall(t *testing.T) {
	for _, blocking := range []bool{false, true} {
		before := testkernel.Calls()
		require.NoError(t, start(t.Context(), t, 2, func(ctx context.Context, f *fixture) error {
			assert.ErrorContains(t, f.time(ctx, 0, blocking, testkernel.None), "cannot time 0 calls")
			assert.NoError(t, f.time(ctx, 7, blocking, testkernel.None))
			assert.Equal(t, float32(1+10*f.Index()), download(f.out)[0])
			assert.ErrorIs(t, f.time(ctx, 3, blocking, testkernel.BadInput), cclgenrt.ErrBadInput)
			return f.run(ctx, testkernel.None)
		}))
		assert.Equal(t, 2*(7+1+1), testkernel.Calls()-before)
	}
}

func TestTimeEndsWithItsContext(t *testing.T) {
	for _, fault := range []float64{testkernel.None, testkernel.Stall} {
		err := start(t.Context(), t, 2, func(ctx context.Context, f *fixture) error {
			ctx, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
			defer cancel()
			return f.time(ctx, math.MaxInt, fault == testkernel.Stall, fault)
		})
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	}
}

func TestAKernelWithoutMarksHasNoSpans(t *testing.T) {
	require.NoError(t, start(t.Context(), t, 2, func(ctx context.Context, f *fixture) error {
		profile, err := f.kernel.Profile(ctx, true, []float64{testkernel.None}, f.grad, f.a, f.b, f.out, f.both)
		assert.Empty(t, profile.Spans)
		return err
	}))
}

func TestFlushCachesKeepsOneBuffer(t *testing.T) {
	require.NoError(t, start(t.Context(), t, 1, func(ctx context.Context, f *fixture) error {
		before := cclgenrt.LiveResources()
		assert.NoError(t, f.FlushCaches(ctx))
		after := cclgenrt.LiveResources()
		assert.NotEqual(t, before, after)
		assert.NoError(t, f.FlushCaches(ctx))
		assert.Equal(t, after, cclgenrt.LiveResources())

		ended, cancel := context.WithCancel(ctx)
		cancel()
		assert.ErrorIs(t, f.FlushCaches(ended), context.Canceled)
		return nil
	}))
}
