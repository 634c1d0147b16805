// Command moe runs a few decoding steps of an expert-parallel layer on four ranks.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/cclgen/cclgen/examples/moe/moe"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

//go:generate go run ../../cmd/cclgen gen moe.yaml -o moe

func main() {
	err := cclgenrt.Start(context.Background(), 4, func(ctx context.Context, rank *cclgenrt.Rank) error {
		return decode(ctx, rank, []int64{8, 13, 3, 21}, func(step int64, shape cclgenrt.Shape, out []cclgenrt.BF16) {
			if rank.Index() == 0 {
				fmt.Printf("step %d: %d tokens, %d on rank 0, first value %.3f\n",
					step, shape.Global[0], shape.Local[0], out[0].Float32())
			}
		})
	})
	if err != nil {
		log.Fatal(err)
	}
}

// decode runs one step for each token count, and passes this rank's tile of each result to use.
func decode(ctx context.Context, rank *cclgenrt.Rank, tokens []int64,
	use func(step int64, shape cclgenrt.Shape, out []cclgenrt.BF16),
) error {
	// The buffers are allocated once, for the largest step.
	sizes := moe.DefaultSizes()
	for _, count := range tokens {
		sizes.Tokens = max(sizes.Tokens, count)
	}
	kernel, err := moe.New(ctx, rank, sizes)
	if err != nil {
		return err
	}
	in, out, err := kernel.Alloc()
	if err != nil {
		return err
	}
	shapes := kernel.Shapes()
	if err := errors.Join(in.W.Upload(tile(shapes.W, weight)), in.B.Upload(tile(shapes.B, bias))); err != nil {
		return err
	}
	for step, count := range tokens {
		sizes.Tokens = count
		if err := kernel.Resize(ctx, sizes); err != nil {
			return err
		}
		result, err := runStep(ctx, kernel, batch{int64(step), sizes.Experts}, in, out)
		if err != nil {
			return err
		}
		use(int64(step), kernel.Shapes().Out, result)
	}
	return errors.Join(in.Free(), out.Free(), kernel.Close())
}

// runStep calls the kernel on the first elements of buffers that may be longer than it needs.
func runStep(ctx context.Context, kernel *moe.Kernel, b batch, in moe.Inputs, out moe.Outputs) (
	[]cclgenrt.BF16, error,
) {
	shapes := kernel.Shapes()
	var errs [4]error
	in.X, errs[0] = fill(in.X, tile(shapes.X, b.x))
	in.Expert, errs[1] = fill(in.Expert, tile(shapes.Expert, b.expert))
	in.Gate, errs[2] = fill(in.Gate, tile(shapes.Gate, b.gate))
	out.Out, errs[3] = out.Out.View(0, shapes.Out.Len())
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	call, err := kernel.Start(ctx, moe.DefaultParams(), in, out)
	if err != nil {
		return nil, err
	}
	result := make([]cclgenrt.BF16, out.Out.Len()) // the host is free until Wait
	if err := call.Wait(ctx); err != nil {
		return nil, err
	}
	return result, out.Out.Download(result)
}

// fill uploads data to the start of a buffer, and returns that part.
func fill[T cclgenrt.Element](buffer *cclgenrt.Buffer[T], data []T) (*cclgenrt.Buffer[T], error) {
	view, err := buffer.View(0, int64(len(data)))
	if err != nil {
		return nil, err
	}
	return view, view.Upload(data)
}

// tile returns a rank's part of a global tensor that is split along its first axis.
func tile[T any](shape cclgenrt.Shape, element func(int64) T) []T {
	data := make([]T, shape.Len())
	for i := range data {
		data[i] = element(shape.Offset[0]*shape.Len()/shape.Local[0] + int64(i))
	}
	return data
}

// batch stands in for a model and its router. Like weight and bias, its methods take a row-major index
// in the global tensor.
type batch struct{ step, experts int64 }

func (b batch) x(i int64) cclgenrt.BF16 { return cclgenrt.ToBF16(noise(i, b.step)) }
func (b batch) gate(i int64) float32    { return float32(noise(i, b.step+100)+1) / 2 }
func (b batch) expert(i int64) int32 {
	return int32(int64(1000*math.Abs(noise(i, b.step+200))) % b.experts)
}

func weight(i int64) cclgenrt.BF16 { return cclgenrt.ToBF16(noise(i, -1) / 4) }
func bias(i int64) cclgenrt.BF16   { return cclgenrt.ToBF16(noise(i, -2)) }

func noise(i, seed int64) float64 { return math.Sin(float64(i*i + 7919*seed + 1)) }
