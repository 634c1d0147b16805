//go:build !cuda && !hip

package cclgenrt_test

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/testing/testkernel"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

func (f *fixture) start(ctx context.Context, fault float64) (*cclgenrt.Call, error) {
	return f.kernel.Start(ctx, []float64{fault}, f.grad, f.a, f.b, f.out, f.both)
}

// endings are the two ways to see a call out.
var endings = map[string]func(context.Context, *cclgenrt.Call) error{
	"Wait": func(ctx context.Context, call *cclgenrt.Call) error { return call.Wait(ctx) },
	"Test": func(_ context.Context, call *cclgenrt.Call) error {
		for ; ; runtime.Gosched() {
			if ended, err := call.Test(); ended || err != nil {
				return err
			}
		}
	},
}

func TestAPendingCallHoldsItsRankAndBuffers(t *testing.T) {
	for name, end := range endings {
		require.NoError(t, start(t.Context(), t, 2, func(ctx context.Context, f *fixture) error {
			twice := must(cclgenrt.Alloc[float32](f.Rank, 6))
			spare := must(twice.View(3, 3))
			f.both = must(twice.View(0, 3))
			call := must(f.start(ctx, testkernel.None))
			assert.False(t, must(call.Test()))

			_, second := f.start(ctx, testkernel.None)
			for _, err := range []error{
				second, f.run(ctx, testkernel.None), f.kernel.Resize(ctx, nil), f.kernel.Close(), f.Barrier(ctx),
			} {
				assert.ErrorContains(t, err, "has a call pending")
			}
			data := make([]float32, 3)
			assert.ErrorContains(t, twice.Free(), "is using the buffer")
			assert.ErrorContains(t, f.a.Upload(data), `a pending call is using this memory as input "a"`)
			assert.ErrorContains(t, f.b.CopyFrom(spare), `as input "b"`)
			assert.ErrorContains(t, spare.CopyFrom(f.both), `as output "both"`)
			assert.ErrorContains(t, twice.DownloadAt(data, 2), `as output "both"`)
			assert.NoError(t, errors.Join(spare.Upload(data), f.a.Download(data)), "these race with nothing")

			assert.NoError(t, end(ctx, call))
			assert.True(t, must(call.Test()))
			first := float32(2 * f.Index())
			assert.Equal(t, []float32{first, first + 2, first + 4}, download(f.both))
			return errors.Join(call.Wait(ctx), f.run(ctx, testkernel.None), twice.Free())
		}), name)
	}
}

func TestARefusedStartLeavesNothingPending(t *testing.T) {
	require.NoError(t, start(t.Context(), t, 1, func(ctx context.Context, f *fixture) error {
		_, err := f.kernel.Start(ctx, []float64{0}, f.grad, f.a, f.b, f.out, nil)
		assert.ErrorContains(t, err, `output "both" is nil`)
		call, err := f.start(ctx, testkernel.BadInput)
		assert.ErrorIs(t, err, cclgenrt.ErrBadInput)
		assert.ErrorContains(t, call.Wait(ctx), "the call is nil")
		return errors.Join(f.run(ctx, testkernel.None), f.a.Free())
	}))
}

func TestWaitAndTestReportFailures(t *testing.T) {
	for name, end := range endings {
		assert.ErrorIs(t, start(t.Context(), t, 1, func(ctx context.Context, f *fixture) error {
			call := must(f.start(ctx, testkernel.VendorError))
			assert.ErrorContains(t, end(ctx, call), "someCall at probe.cu:7")
			assert.ErrorIs(t, end(ctx, call), cclgenrt.ErrVendor)
			return nil
		}), cclgenrt.ErrVendor, name)

		assert.ErrorIs(t, start(t.Context(), t, 1, func(ctx context.Context, f *fixture) error {
			ofCall, cancel := context.WithCancel(ctx)
			call := must(f.start(ofCall, testkernel.Stall))
			cancel()
			assert.ErrorIs(t, end(ctx, call), context.Canceled)
			return nil
		}), context.Canceled, name)
	}
}

func TestWaitHonoursItsContextAndRefusesCompany(t *testing.T) {
	assert.ErrorIs(t, start(t.Context(), t, 1, func(ctx context.Context, f *fixture) error {
		call := must(f.start(ctx, testkernel.Stall))
		ofWait, cancel := context.WithCancel(ctx)
		results := make(chan error)
		for range 2 {
			go func() { results <- call.Wait(ofWait) }()
		}
		assert.ErrorContains(t, <-results, "concurrent use of a call")
		cancel()
		assert.ErrorIs(t, <-results, context.Canceled)
		return nil
	}), context.Canceled)
}

func TestAnEndedCallIgnoresItsContext(t *testing.T) {
	require.NoError(t, start(t.Context(), t, 1, func(ctx context.Context, f *fixture) error {
		ofCall, cancel := context.WithCancel(ctx)
		call := must(f.start(ofCall, testkernel.None))
		assert.NoError(t, call.Wait(ofCall))
		cancel()
		return errors.Join(call.Wait(ofCall), f.run(ctx, testkernel.None))
	}))
}

func TestReturningWithACallPending(t *testing.T) {
	var call *cclgenrt.Call
	err := start(t.Context(), t, 1, func(ctx context.Context, f *fixture) error {
		call = must(f.start(ctx, testkernel.Stall))
		return nil
	})
	assert.ErrorContains(t, err, "rank 0: it returned with a call pending")
	assert.Equal(t, err, call.Wait(t.Context()))
}
