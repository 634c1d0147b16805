//go:build !cuda && !hip

package cclgenrt_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/testing/testkernel"
	cclgenrt "github.com/cclgen/cclgen/runtime"
	"github.com/cclgen/cclgen/runtime/cpu"
)

var probe = testkernel.Define("probe")

type buffer = *cclgenrt.Buffer[float32]

// fixture is a rank with the test kernel and its arguments.
type fixture struct {
	*cclgenrt.Rank
	kernel                *cclgenrt.Kernel
	grad, a, b, out, both buffer
}

// must ends the world through a panic, which any rank may do.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFixture(ctx context.Context, rank *cclgenrt.Rank) *fixture {
	f := &fixture{Rank: rank, kernel: must(probe.New(ctx, rank, nil))}
	f.allocAll()
	return f
}

func (f *fixture) alloc(name string) buffer {
	data := make([]float32, f.kernel.Shape(name).Len())
	for i := range data {
		data[i] = float32(i + f.Index())
	}
	b := must(cclgenrt.Alloc[float32](f.Rank, int64(len(data))))
	return must(b, b.Upload(data))
}

func (f *fixture) allocAll() {
	f.grad, f.a, f.b, f.out, f.both = f.alloc("grad"), f.alloc("a"), f.alloc("b"), f.alloc("out"), f.alloc("both")
}

func (f *fixture) run(ctx context.Context, fault float64) error {
	return f.kernel.Run(ctx, []float64{fault}, f.grad, f.a, f.b, f.out, f.both)
}

// start also checks that the world leaves nothing behind, however it ends.
func start(ctx context.Context, t *testing.T, ranks int, body func(context.Context, *fixture) error) error {
	t.Helper()
	err := cclgenrt.Start(ctx, ranks, func(ctx context.Context, rank *cclgenrt.Rank) (err error) {
		f := &fixture{Rank: rank}
		if f.kernel, err = probe.New(ctx, rank, nil); err != nil {
			return err
		}
		f.allocAll()
		if err := rank.Barrier(ctx); err != nil {
			return err
		}
		return body(ctx, f)
	})
	c := cpu.Counts()
	assert.Equal(t, [4]int64{}, [4]int64{c.Communicators.Live, c.Streams.Live, c.Events.Live, c.Allocations.Live})
	return err
}

func TestOneRankEndsAllWithTheFirstCause(t *testing.T) {
	boom := errors.New("boom")
	for name, c := range map[string]struct {
		last func() error
		kind error
		text string
	}{
		"error":  {func() error { return boom }, boom, "rank 2: boom"},
		"panic":  {func() error { panic("oops") }, nil, "rank 2: panic: oops"},
		"goexit": {func() error { runtime.Goexit(); return nil }, nil, "rank 2: its goroutine exited"},
		"return": {func() error { return nil }, cclgenrt.ErrHang, "rank 2 returned after 2 collective calls"},
	} {
		for _, wait := range []string{"run", "barrier"} {
			t.Run(name+"/"+wait, func(t *testing.T) {
				seen := make([]error, 2)
				err := start(t.Context(), t, 3, func(ctx context.Context, f *fixture) error {
					switch {
					case f.Index() == 2:
						return c.last()
					case wait == "run":
						seen[f.Index()] = f.run(ctx, testkernel.None)
					default:
						seen[f.Index()] = f.Barrier(ctx)
					}
					<-ctx.Done()
					return errors.Join(f.grad.Free(), f.kernel.Close(), errors.New("a later error"))
				})
				require.ErrorContains(t, err, c.text)
				assert.Equal(t, []error{err, err}, seen)
				if c.kind != nil {
					assert.ErrorIs(t, err, c.kind)
				}
			})
		}
	}
}

func TestKernelFailuresEndTheWorldEvenIfIgnored(t *testing.T) {
	for fault, kind := range map[float64]error{
		testkernel.VendorError: cclgenrt.ErrVendor, testkernel.OutOfMemory: cclgenrt.ErrOutOfMemory,
	} {
		err := start(t.Context(), t, 3, func(ctx context.Context, f *fixture) error {
			assert.ErrorIs(t, f.run(ctx, fault), kind)
			return nil
		})
		assert.ErrorIs(t, err, kind)
		assert.ErrorContains(t, err, "rank 2: ")
	}
}

func TestADeadlineWakesEveryWait(t *testing.T) {
	for _, fault := range []float64{testkernel.Stall, testkernel.StallInPair} {
		err := start(t.Context(), t, 4, func(ctx context.Context, f *fixture) error {
			if f.Index() == 3 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, 30*time.Millisecond)
				defer cancel()
			}
			return f.run(ctx, fault)
		})
		assert.ErrorIs(t, err, cclgenrt.ErrHang)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	}
}

func TestCancellingStart(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	why := errors.New("enough")
	err := start(ctx, t, 2, func(_ context.Context, f *fixture) error {
		time.AfterFunc(10*time.Millisecond, func() { cancel(why) })
		return f.run(context.Background(), testkernel.Stall)
	})
	assert.ErrorIs(t, err, why)
	assert.ErrorIs(t, err, context.Canceled)
	assert.NotErrorIs(t, err, cclgenrt.ErrHang)
}

func TestCancellingBetweenCallsIsHarmless(t *testing.T) {
	require.NoError(t, start(t.Context(), t, 2, func(ctx context.Context, f *fixture) error {
		for range 20 {
			call, cancel := context.WithCancel(ctx)
			assert.NoError(t, f.run(call, testkernel.None))
			cancel()
		}
		return nil
	}))
}

func TestRankCounts(t *testing.T) {
	for _, ranks := range []int{0, -1, must(cclgenrt.DeviceCount()) + 1} {
		assert.ErrorIs(t, cclgenrt.Start(t.Context(), ranks, nil), cclgenrt.ErrBadInput)
	}
	require.NoError(t, start(t.Context(), t, 64, func(ctx context.Context, f *fixture) error {
		for round := range byte(3) {
			for rank, message := range must(f.Exchange(ctx, []byte{round, byte(f.Index())})) {
				assert.Equal(t, []byte{round, byte(rank)}, message)
			}
		}
		return f.run(ctx, testkernel.None)
	}))
}

func TestUseAfterStartReturns(t *testing.T) {
	var kept *fixture
	require.NoError(t, start(t.Context(), t, 1, func(_ context.Context, f *fixture) error { kept = f; return nil }))
	assert.ErrorContains(t, kept.run(t.Context(), testkernel.None), "after its Start returned")
	assert.ErrorIs(t, kept.a.Upload(make([]float32, 3)), cclgenrt.ErrBadInput)
	assert.NoError(t, errors.Join(kept.a.Free(), kept.kernel.Close()))
}
