// Command groupnorm normalizes a tensor whose channels are split across four ranks.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/cclgen/cclgen/examples/groupnorm/groupnorm"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

//go:generate go run ../../cmd/cclgen gen groupnorm.yaml -o groupnorm

func main() {
	err := cclgenrt.Start(context.Background(), 4, func(ctx context.Context, rank *cclgenrt.Rank) error {
		result, shape, err := normalize(ctx, rank, groupnorm.DefaultSizes(), groupnorm.DefaultParams())
		if err == nil {
			fmt.Printf("rank %d: tile %v at %v, largest value %.3f\n",
				rank.Index(), shape.Local, shape.Offset, slices.Max(result))
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
}

// normalize returns this rank's tile of the result, and its place in the whole.
func normalize(ctx context.Context, rank *cclgenrt.Rank, sizes groupnorm.Sizes, params groupnorm.Params) (
	[]float32, cclgenrt.Shape, error,
) {
	kernel, err := groupnorm.New(ctx, rank, sizes)
	if err != nil {
		return nil, cclgenrt.Shape{}, err
	}
	in, out, err := kernel.Alloc()
	if err != nil {
		return nil, cclgenrt.Shape{}, err
	}
	shapes := kernel.Shapes()
	result := make([]float32, shapes.Out.Len())
	err = errors.Join(
		in.X.Upload(tile(shapes.X, x)),
		in.Gamma.Upload(tile(shapes.Gamma, gamma)),
		in.Beta.Upload(tile(shapes.Beta, beta)),
	)
	if err == nil {
		err = kernel.Run(ctx, params, in, out)
	}
	if err == nil {
		err = out.Out.Download(result)
	}
	return result, shapes.Out, errors.Join(err, in.Free(), out.Free(), kernel.Close())
}

// The inputs, by row-major index in the global tensor.
func x(i int64) float32     { return float32(math.Sin(float64(i)) + float64(i)/100) }
func gamma(i int64) float32 { return 1 + float32(i)/10 }
func beta(i int64) float32  { return float32(i % 3) }

// tile returns a rank's part of a global tensor.
func tile(shape cclgenrt.Shape, element func(int64) float32) []float32 {
	data := make([]float32, shape.Len())
	for i := range data {
		rest, global, stride := int64(i), int64(0), int64(1)
		for axis, extent := range slices.Backward(shape.Local) {
			global += (shape.Offset[axis] + rest%extent) * stride
			rest, stride = rest/extent, stride*shape.Global[axis]
		}
		data[i] = element(global)
	}
	return data
}
