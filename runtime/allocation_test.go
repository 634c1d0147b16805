//go:build !cuda && !hip

package cclgenrt_test

import (
	"context"
	"errors"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/testing/testkernel"
	cclgenrt "github.com/cclgen/cclgen/runtime"
	"github.com/cclgen/cclgen/runtime/cpu"
)

func (f *fixture) allocByKernel() error {
	for _, b := range []*buffer{&f.grad, &f.a, &f.b, &f.out, &f.both} {
		*b = new(cclgenrt.Buffer[float32])
	}
	return f.kernel.Alloc(f.grad, f.a, f.b, f.out, f.both)
}

func TestKernelAllocSharesAnInPlacePair(t *testing.T) {
	require.NoError(t, start(t.Context(), t, 3, func(ctx context.Context, f *fixture) error {
		for _, n := range []int64{10, 2, 0, 31} {
			assert.NoError(t, errors.Join(f.kernel.Resize(ctx, map[string]int64{"n": n}), f.allocByKernel()))
			shape := f.kernel.Shape("out")
			ones, want := make([]float32, n), make([]float32, shape.Len())
			for i := range ones {
				ones[i] = 1
			}
			for i := range want {
				want[i] = 3
			}
			assert.Equal(t, must(f.grad.View(shape.Offset[0], shape.Len())).Pointer(), f.out.Pointer())
			assert.NoError(t, errors.Join(f.grad.Upload(ones), f.run(ctx, testkernel.None), f.grad.Free()))
			assert.Equal(t, want, download(f.out), "the output outlives its input")
			assert.ErrorContains(t, f.grad.Upload(ones), "freed")
		}
		return nil
	}))
}

func TestKernelAllocAndFreeLeaveNothing(t *testing.T) {
	require.NoError(t, start(t.Context(), t, 1, func(ctx context.Context, f *fixture) error {
		before := cpu.Counts().Allocations.Live
		made := func() int64 { return cpu.Counts().Allocations.Live - before }
		assert.NoError(t, f.allocByKernel())
		assert.ErrorContains(t, f.kernel.Alloc(f.grad, f.a, f.b, f.out, f.both), `without memory, for input "grad"`)
		assert.EqualValues(t, 4, made())
		assert.NoError(t, cclgenrt.Free(f.out, f.out, f.both, nil, buffer(nil), must(f.a.View(0, 1))))
		assert.EqualValues(t, 3, made())
		assert.NoError(t, cclgenrt.Free(f.grad, f.a, f.b))
		assert.Zero(t, made())
		assert.Nil(t, f.a.Pointer())

		assert.NoError(t, f.kernel.Resize(ctx, map[string]int64{"m": 1 << 50}))
		err := f.allocByKernel()
		assert.ErrorIs(t, err, cclgenrt.ErrOutOfMemory)
		assert.ErrorContains(t, err, `input "a"`)
		assert.Zero(t, made())
		return nil
	}))
}

func TestBorrowedMemoryIsCheckedToo(t *testing.T) {
	require.NoError(t, start(t.Context(), t, 1, func(ctx context.Context, f *fixture) error {
		memory := f.a.Pointer()
		for pointer, n := range map[unsafe.Pointer]int64{nil: 1, memory: -1, unsafe.Add(memory, 1): 1} {
			_, err := cclgenrt.Borrow[float32](f.Rank, pointer, n)
			assert.ErrorIs(t, err, cclgenrt.ErrBadInput)
		}
		f.both = must(cclgenrt.Borrow[float32](f.Rank, memory, 3))
		assert.ErrorContains(t, f.run(ctx, testkernel.None), `output "both" overlaps input "a"`)
		assert.NoError(t, f.both.Free())
		assert.Equal(t, []float32{0, 1, 2}, download(f.a))
		return nil
	}))
}
