// The profiler times a kernel of f32 and i32 tensors on inputs of zeros, and prints each rank's two profiles.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	kernel "github.com/cclgen/cclgen/harness/kernel"
	"github.com/cclgen/cclgen/internal/program"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

const ranks = 3

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func zeros[T cclgenrt.Element](rank *cclgenrt.Rank, n int64) cclgenrt.Tensor {
	buffer := must(cclgenrt.Alloc[T](rank, n))
	check(buffer.Upload(make([]T, n)))
	return buffer
}

var allocators = map[program.DType]func(*cclgenrt.Rank, int64) cclgenrt.Tensor{program.F32: zeros[float32], program.I32: zeros[int32]}

func main() {
	p := must(kernel.Definition().Manifest()).Program
	var profiles [ranks][2]cclgenrt.Profile
	check(cclgenrt.Start(context.Background(), ranks, func(ctx context.Context, rank *cclgenrt.Rank) error {
		k := must(kernel.Definition().New(ctx, rank, nil))
		var tensors []cclgenrt.Tensor
		for _, input := range p.Inputs() {
			tensors = append(tensors, allocators[input.Type.DType](rank, k.Shape(input.Name).Len()))
		}
		for _, output := range p.Outputs {
			tensors = append(tensors, allocators[output.Type.DType](rank, k.Shape(output.Name).Len()))
		}
		for i, on := range []bool{false, true} {
			check(k.Run(ctx, nil, tensors...))
			must(k.Time(ctx, 3, on, nil, tensors...))
			profiles[rank.Index()][i] = must(k.Profile(ctx, on, nil, tensors...))
		}
		return k.Close()
	}))
	check(json.NewEncoder(os.Stdout).Encode(profiles))
}
