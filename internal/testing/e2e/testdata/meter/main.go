// The meter calls a kernel on inputs of zeros, and prints what it measures. Its arguments are "profile",
// or "count" and sizes as name=value.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"strconv"
	"strings"

	kernel "github.com/cclgen/cclgen/harness/kernel"
	"github.com/cclgen/cclgen/internal/program"
	cclgenrt "github.com/cclgen/cclgen/runtime"
	"github.com/cclgen/cclgen/runtime/cpu"
)

var recipe = must(kernel.Definition().Manifest()).Program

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

var allocators = map[program.DType]func(*cclgenrt.Rank, int64) cclgenrt.Tensor{
	program.F32: zeros[float32], program.BF16: zeros[cclgenrt.BF16], program.I32: zeros[int32],
}

func zeroTensors(rank *cclgenrt.Rank, k *cclgenrt.Kernel) (tensors []cclgenrt.Tensor) {
	for _, input := range recipe.Inputs() {
		tensors = append(tensors, allocators[input.Type.DType](rank, k.Shape(input.Name).Len()))
	}
	for _, output := range recipe.Outputs {
		tensors = append(tensors, allocators[output.Type.DType](rank, k.Shape(output.Name).Len()))
	}
	return tensors
}

// count makes 100 calls on 4 ranks. It returns what the cpu device has made after the first, after the
// last, and once all is closed.
func count(args []string) map[string]cpu.Counters {
	sizes := map[string]int64{}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		sizes[name] = must(strconv.ParseInt(value, 10, 64))
	}
	counts := map[string]cpu.Counters{}
	check(cclgenrt.Start(context.Background(), 4, func(ctx context.Context, rank *cclgenrt.Rank) error {
		k := must(kernel.Definition().New(ctx, rank, sizes))
		params, tensors := make([]float64, len(recipe.Params)), zeroTensors(rank, k)
		note := func(moment string) {
			check(rank.Barrier(ctx))
			if rank.Index() == 0 {
				counts[moment] = cpu.Counts()
			}
			check(rank.Barrier(ctx))
		}
		check(k.Run(ctx, params, tensors...))
		note("first")
		for range 99 {
			check(k.Run(ctx, params, tensors...))
		}
		check(k.Resize(ctx, sizes))
		note("last")
		return k.Close()
	}))
	counts["closed"] = cpu.Counts()
	return counts
}

// profile returns two profiles for each of 3 ranks.
func profile() (profiles [3][2]cclgenrt.Profile) {
	check(cclgenrt.Start(context.Background(), len(profiles), func(ctx context.Context, rank *cclgenrt.Rank) error {
		k := must(kernel.Definition().New(ctx, rank, nil))
		tensors := zeroTensors(rank, k)
		for i, on := range []bool{false, true} {
			check(k.Run(ctx, nil, tensors...))
			must(k.Time(ctx, 3, on, nil, tensors...))
			profiles[rank.Index()][i] = must(k.Profile(ctx, on, nil, tensors...))
		}
		return k.Close()
	}))
	return profiles
}

func main() {
	if out := json.NewEncoder(os.Stdout); os.Args[1] == "profile" {
		check(out.Encode(profile()))
	} else {
		check(out.Encode(count(os.Args[2:])))
	}
}
