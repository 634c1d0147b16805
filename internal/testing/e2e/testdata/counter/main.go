// The counter calls a kernel 100 times on 4 ranks, and prints what the cpu device has made after
// the first call, after the last, and once all is closed. Its arguments are sizes, as name=value.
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

func main() {
	sizes := map[string]int64{}
	for _, arg := range os.Args[1:] {
		name, value, _ := strings.Cut(arg, "=")
		sizes[name] = must(strconv.ParseInt(value, 10, 64))
	}
	p := must(kernel.Definition().Manifest()).Program
	counts := map[string]cpu.Counters{}
	check(cclgenrt.Start(context.Background(), 4, func(ctx context.Context, rank *cclgenrt.Rank) error {
		k := must(kernel.Definition().New(ctx, rank, sizes))
		var tensors []cclgenrt.Tensor
		for _, input := range p.Inputs() {
			tensors = append(tensors, allocators[input.Type.DType](rank, k.Shape(input.Name).Len()))
		}
		for _, output := range p.Outputs {
			tensors = append(tensors, allocators[output.Type.DType](rank, k.Shape(output.Name).Len()))
		}
		note := func(moment string) {
			check(rank.Barrier(ctx))
			if rank.Index() == 0 {
				counts[moment] = cpu.Counts()
			}
			check(rank.Barrier(ctx))
		}
		params := make([]float64, len(p.Params))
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
	check(json.NewEncoder(os.Stdout).Encode(counts))
}
