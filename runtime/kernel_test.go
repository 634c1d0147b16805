//go:build !cuda && !hip

package cclgenrt_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/testing/testkernel"
	cclgenrt "github.com/cclgen/cclgen/runtime"
	"github.com/cclgen/cclgen/runtime/cpu"
)

func download(b buffer) []float32 {
	data := make([]float32, b.Len())
	return must(data, b.Download(data))
}

func TestRunInPlaceAndApart(t *testing.T) {
	offsets := []int64{0, 4, 7}
	want := [][]float32{{3, 6, 9, 12}, {15, 18, 21}, {24, 27, 30}}
	require.NoError(t, start(t.Context(), t, 3, func(ctx context.Context, f *fixture) error {
		mine, at := want[f.Index()], offsets[f.Index()]
		assert.Equal(t, cclgenrt.Shape{Global: []int64{10}, Local: []int64{int64(len(mine))}, Offset: []int64{at}},
			f.kernel.Shape("out"))
		assert.Equal(t, []int64{10}, f.kernel.Shape("grad").Local)
		assert.NoError(t, f.run(ctx, testkernel.None))
		assert.Equal(t, mine, download(f.out))

		offset, ok := f.kernel.ViewOffset("out")
		assert.True(t, ok)
		f.out = must(f.grad.View(offset, f.out.Len()))
		assert.NoError(t, f.run(ctx, testkernel.None))
		assert.Equal(t, mine, download(f.grad)[at:][:len(mine)])
		_, ok = f.kernel.ViewOffset("both")
		assert.False(t, ok)
		return nil
	}))
}

func TestRunNamesABadArgument(t *testing.T) {
	elsewhere := make([]buffer, 2)
	require.NoError(t, start(t.Context(), t, 2, func(ctx context.Context, f *fixture) error {
		elsewhere[1-f.Index()] = f.a
		assert.NoError(t, f.Barrier(ctx))
		gone := f.alloc("a")
		viewOfGone := must(gone.View(0, 3))
		assert.NoError(t, gone.Free())
		for _, c := range []struct {
			at     int
			tensor cclgenrt.Tensor
			text   string
		}{
			{1, nil, `input "a" is nil`},
			{1, buffer(nil), `input "a" is nil`},
			{1, new(cclgenrt.Buffer[float32]), `input "a" is nil`},
			{1, must(cclgenrt.Alloc[int32](f.Rank, 3)), `input "a" holds i32, want f32`},
			{3, f.both, `output "out" has 3 elements, want 5`},
			{2, elsewhere[f.Index()], `input "b" is on the device of rank`},
			{2, gone, `input "b" was freed`},
			{2, viewOfGone, `input "b" was freed`},
			{4, f.a, `output "both" overlaps input "a"`},
			{1, must(f.grad.View(7, 3)), `input "a" overlaps input "grad"`},
			{4, must(f.out.View(2, 3)), `output "both" overlaps output "out"`},
			{3, must(f.grad.View(1, 5)), `output "out" overlaps input "grad", but not in the in-place form`},
		} {
			tensors := []cclgenrt.Tensor{f.grad, f.a, f.b, f.out, f.both}
			tensors[c.at] = c.tensor
			err := f.kernel.Run(ctx, []float64{0}, tensors...)
			assert.ErrorIs(t, err, cclgenrt.ErrBadInput)
			assert.ErrorContains(t, err, c.text)
		}
		assert.ErrorContains(t, f.kernel.Run(ctx, nil), "got 0 params, want 1")
		assert.ErrorContains(t, f.kernel.Run(ctx, []float64{0}, f.a), "got 1 tensors, want 5")
		assert.ErrorIs(t, f.run(ctx, testkernel.BadInput), cclgenrt.ErrBadInput)

		f.b = f.a // inputs that are only read may overlap
		assert.NoError(t, f.run(ctx, testkernel.None))
		assert.NoError(t, errors.Join(f.grad.Free(), f.kernel.Close(), f.kernel.Close()))
		assert.ErrorContains(t, f.run(ctx, testkernel.None), "closed")
		return nil
	}))
}

func TestRanksMustAgree(t *testing.T) {
	definitions := []*cclgenrt.Definition{probe, probe, testkernel.Define("other")}
	require.NoError(t, start(t.Context(), t, 3, func(ctx context.Context, f *fixture) error {
		last := int64(f.Index() / 2)
		err := f.kernel.Resize(ctx, map[string]int64{"n": 4 + last})
		assert.ErrorIs(t, err, cclgenrt.ErrBadInput)
		assert.ErrorContains(t, err, "size n: 4 on rank 0 and 5 on rank 2")
		_, err = probe.New(ctx, f.Rank, map[string]int64{"m": -last})
		assert.ErrorContains(t, err, "the sizes of rank 2")
		_, err = definitions[f.Index()].New(ctx, f.Rank, nil)
		assert.ErrorContains(t, err, "different kernels (probe and other)")
		assert.ErrorIs(t, f.kernel.Resize(ctx, map[string]int64{"nope": 1}), cclgenrt.ErrBadInput)
		assert.NoError(t, f.run(ctx, testkernel.None), "the old sizes still hold")

		assert.NoError(t, f.kernel.Resize(ctx, map[string]int64{"n": 2}))
		f.allocAll()
		assert.Equal(t, 1-last, f.out.Len())
		return f.run(ctx, testkernel.None)
	}))
}

func TestKernelsShareCommunicatorsAndStreams(t *testing.T) {
	before := cpu.Counts()
	require.NoError(t, start(t.Context(), t, 4, func(ctx context.Context, f *fixture) error {
		return must(probe.New(ctx, f.Rank, nil)).Resize(ctx, map[string]int64{"n": 7})
	}))
	assert.EqualValues(t, 4, cpu.Counts().Splits.Made-before.Splits.Made)
	assert.EqualValues(t, 8, cpu.Counts().Streams.Made-before.Streams.Made)
}

func TestAnyGoroutineReachesTheRanksDevice(t *testing.T) {
	require.NoError(t, start(t.Context(), t, 3, func(ctx context.Context, f *fixture) error {
		for range 20 {
			done := make(chan error)
			go func() { done <- f.run(ctx, testkernel.None) }()
			assert.NoError(t, <-done)
		}
		return nil
	}))
}

func TestConcurrentUseIsAnError(t *testing.T) {
	over := errors.New("over")
	assert.ErrorIs(t, start(t.Context(), t, 1, func(ctx context.Context, f *fixture) error {
		second := must(probe.New(ctx, f.Rank, nil))
		refused := make(chan error, 2)
		for range 2 {
			go func() { refused <- f.run(ctx, testkernel.Stall) }()
		}
		assert.ErrorContains(t, <-refused, "concurrent use of rank 0")
		assert.ErrorContains(t, second.Resize(ctx, nil), "concurrent use of rank 0")
		assert.ErrorContains(t, f.kernel.Close(), "concurrent use of rank 0")
		return over
	}), over)
}

func TestABufferInUseCannotBeFreed(t *testing.T) {
	over := errors.New("over")
	assert.ErrorIs(t, start(t.Context(), t, 1, func(ctx context.Context, f *fixture) error {
		inCall := signalling{ctx, make(chan struct{}, 1)}
		go func() { _ = f.run(inCall, testkernel.Stall) }()
		<-inCall.asked
		assert.ErrorContains(t, f.a.Free(), "is using the buffer")
		return over
	}), over)
}

// signalling tells when Run, having taken its arguments, looks at its context.
type signalling struct {
	context.Context
	asked chan struct{}
}

func (s signalling) Done() <-chan struct{} {
	s.asked <- struct{}{}
	return s.Context.Done()
}

func TestRunAllocatesNothing(t *testing.T) {
	require.NoError(t, start(t.Context(), t, 1, func(ctx context.Context, f *fixture) error {
		derived, cancel := context.WithCancel(ctx)
		defer cancel()
		for _, ctx := range []context.Context{context.Background(), ctx, derived} {
			assert.Zero(t, testing.AllocsPerRun(100, func() { _ = f.run(ctx, testkernel.None) }))
		}
		return nil
	}))
}

func TestBuffers(t *testing.T) {
	require.NoError(t, start(t.Context(), t, 1, func(_ context.Context, f *fixture) error {
		view := must(f.grad.View(2, 3))
		assert.NoError(t, view.CopyFrom(f.a))
		assert.NoError(t, f.grad.UploadAt([]float32{-1, -2}, 8))
		assert.Equal(t, []float32{0, 1, 0, 1, 2, 5, 6, 7, -1, -2}, download(f.grad))
		assert.NoError(t, must(cclgenrt.Alloc[uint8](f.Rank, 0)).Upload(nil))

		_, negative := cclgenrt.Alloc[int8](f.Rank, -1)
		_, outside := f.grad.View(math.MaxInt64, 2)
		for _, err := range []error{
			negative, outside, view.Free(), view.CopyFrom(must(f.grad.View(3, 3))), view.CopyFrom(f.grad),
			view.Upload(make([]float32, 2)), view.DownloadAt(make([]float32, 2), 2), buffer(nil).Download(nil),
		} {
			assert.ErrorIs(t, err, cclgenrt.ErrBadInput)
		}
		for _, n := range []int64{1 << 50, math.MaxInt64} {
			_, err := cclgenrt.Alloc[float64](f.Rank, n)
			assert.ErrorIs(t, err, cclgenrt.ErrOutOfMemory)
		}
		assert.NoError(t, errors.Join(f.grad.Free(), f.grad.Free()))
		assert.ErrorContains(t, view.Download(make([]float32, 3)), "freed")
		return nil
	}))
}

func TestHalfConversions(t *testing.T) {
	assert.Equal(t, cclgenrt.BF16(0x3F80), cclgenrt.ToBF16(1.0))
	assert.Equal(t, cclgenrt.F16(0xC000), cclgenrt.ToF16(float32(-2)))
	assert.EqualValues(t, 256, cclgenrt.ToBF16(257.0).Float32())
	assert.EqualValues(t, 2052, cclgenrt.ToF16(2051.0).Float32())
}

func BenchmarkRun(b *testing.B) {
	require.NoError(b, cclgenrt.Start(b.Context(), 1, func(ctx context.Context, rank *cclgenrt.Rank) (err error) {
		f := newFixture(ctx, rank)
		for i := 0; i < b.N && err == nil; i++ {
			err = f.run(ctx, testkernel.None)
		}
		return err
	}))
}
