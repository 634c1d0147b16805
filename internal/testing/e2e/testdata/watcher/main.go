// The watcher calls a kernel on inputs of zeros, by Run and then by Start, and prints every report of progress
// with how many elements of the step's output had really been written. Its arguments are sizes, as name=value.
// With none, its callback panics.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"log"
	"os"
	"strconv"
	"strings"
	"unsafe"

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

// tile gives the host a look at a buffer, which on the cpu backend is ordinary memory.
type tile struct {
	tensor cclgenrt.Tensor
	memory []byte
	width  int
}

func allocate[T cclgenrt.Element](rank *cclgenrt.Rank, n int64) tile {
	buffer, width := must(cclgenrt.Alloc[T](rank, n)), int(unsafe.Sizeof(*new(T)))
	return tile{buffer, unsafe.Slice((*byte)(buffer.Pointer()), int(n)*width), width}
}

func (t tile) fill(with byte) { copy(t.memory, bytes.Repeat([]byte{with}, len(t.memory))) }

var allocators = map[program.DType]func(*cclgenrt.Rank, int64) tile{
	program.F32: allocate[float32], program.F16: allocate[cclgenrt.F16], program.BF16: allocate[cclgenrt.BF16],
	program.I64: allocate[int64], program.I32: allocate[int32], program.U8: allocate[uint8],
}

type report struct {
	cclgenrt.Progress
	Written, Length int // -1 for a step that is no output
}

func main() {
	sizes := map[string]int64{}
	for _, arg := range os.Args[1:] {
		name, value, _ := strings.Cut(arg, "=")
		sizes[name] = must(strconv.ParseInt(value, 10, 64))
	}
	p := must(kernel.Definition().Manifest()).Program
	var calls [ranks][3][]report // the last call has no listener
	check(cclgenrt.Start(context.Background(), ranks, func(ctx context.Context, rank *cclgenrt.Rank) error {
		k := must(kernel.Definition().New(ctx, rank, sizes))
		var tensors []cclgenrt.Tensor
		outputs := map[string]tile{}
		for _, input := range p.Inputs() {
			t := allocators[input.Type.DType](rank, k.Shape(input.Name).Len())
			t.fill(0)
			tensors = append(tensors, t.tensor)
		}
		for _, output := range p.Outputs {
			outputs[output.Name] = allocators[output.Type.DType](rank, k.Shape(output.Name).Len())
			tensors = append(tensors, outputs[output.Name].tensor)
		}
		call := 0
		check(k.OnProgress(func(progress cclgenrt.Progress) {
			if len(sizes) == 0 {
				panic("no sizes")
			}
			r := report{progress, -1, -1}
			if t, ok := outputs[progress.Step]; ok {
				r.Written, r.Length = bytes.Count(t.memory, []byte{0})/t.width, len(t.memory)/t.width
			}
			calls[rank.Index()][call] = append(calls[rank.Index()][call], r)
		}))
		for ; call < 3; call++ {
			for _, t := range outputs {
				t.fill(0xff)
			}
			if call == 2 {
				check(k.OnProgress(nil))
			}
			if call == 1 {
				check(must(k.Start(ctx, nil, tensors...)).Wait(ctx))
			} else {
				check(k.Run(ctx, nil, tensors...))
			}
		}
		return k.Close()
	}))
	check(json.NewEncoder(os.Stdout).Encode(calls))
}
