// Grid drives a kernel on a 2 x 2 mesh through its typed API, and prints ok if all is as it should be.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"reflect"
	"strings"
	"time"

	grid "github.com/cclgen/cclgen/harness/kernel"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		log.Fatal(err)
	}
}

func equal[T any](what string, want, got T) {
	if !reflect.DeepEqual(want, got) {
		log.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func refused(err error, text string) {
	if !errors.Is(err, cclgenrt.ErrBadInput) || !strings.Contains(err.Error(), text) {
		log.Fatalf("got %v, want a bad input with %q", err, text)
	}
}

func download(buffer *cclgenrt.Buffer[float32]) []float32 {
	values := make([]float32, buffer.Len())
	check(buffer.Download(values))
	return values
}

// load makes a kernel in which the second rank of each team has all the tokens, and most of n.
func load(ctx context.Context, rank *cclgenrt.Rank, id int32) (*grid.Kernel, grid.Inputs, grid.Outputs) {
	k := must(grid.NewWithBlocks(ctx, rank, grid.DefaultSizes(), grid.Blocks{N: []int64{1, 3}, Tokens: []int64{0, 1}}))
	in, out, err := k.Alloc()
	check(err, in.Grad.Upload([]float32{1, 2, 3, 4}))
	if rank.Index()%2 == 0 {
		check(in.Rate.Upload([]float32{4}))
		in.X, in.Ids, out.Back = nil, nil, nil
	} else {
		check(in.X.Upload([]float32{8, 9}), in.Ids.Upload([]int32{id}))
		in.Rate, out.Scaled = nil, nil
	}
	return k, in, out
}

func blocksAndRoots(ctx context.Context, rank *cclgenrt.Rank) error {
	k, in, out := load(ctx, rank, 0)
	at := rank.Index() % 2
	equal("the root's absence", at == 1, k.Shapes().Scaled.Absent)
	equal("the root's length", int64(1-at), k.Shapes().Scaled.Len())
	check(k.Run(ctx, grid.Params{Scale: 2}, in, out))
	shard := [][]float32{{2}, {4, 6, 8}}[at]
	equal("shard", shard, download(out.Shard))
	equal("shard within grad", shard, download(in.Grad)[at:][:len(shard)])
	if at == 0 {
		equal("scaled", []float32{8}, download(out.Scaled))
	} else {
		equal("back", []float32{8, 9}, download(out.Back))
	}

	sizes := grid.DefaultSizes()
	refused(k.ResizeWithBlocks(ctx, sizes, grid.Blocks{N: []int64{int64(rank.Index()), int64(4 - rank.Index())}}),
		"disagree on the blocks of n: [0 4] on rank 0 and [1 3] on rank 1")
	refused(k.ResizeWithBlocks(ctx, sizes, grid.Blocks{N: []int64{1, 1, 1}}), "blocks")
	equal("the blocks after a refusal", []int64{int64(at)}, k.Shapes().Shard.Offset)

	sizes.Dp = 1
	check(k.Resize(ctx, sizes))
	equal("the blocks of one team of 4", []int64{2 * int64(rank.Index())}, k.Shapes().Shard.Offset)
	return k.Close()
}

// Only the second team sees the bad id. The first must not wait for it.
func badID(ctx context.Context, rank *cclgenrt.Rank) error {
	k, in, out := load(ctx, rank, 99*int32(rank.Index()/2))
	_ = rank.Barrier(ctx) // the world must not end while another rank still loads
	_ = k.Run(ctx, grid.DefaultParams(), in, out)
	<-ctx.Done()
	return nil
}

func main() {
	sizes, params, err := grid.Preset("wide")
	check(err)
	want := grid.DefaultSizes()
	want.N, want.Tokens, want.Hidden, want.Experts, want.Slots, want.Dp = 12, 4, 2, 4, 1, 3
	equal("the preset", true, sizes == want && params.Scale == 5)
	_, _, err = grid.Preset("narrow")
	refused(err, "the presets are wide")

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	check(cclgenrt.Start(ctx, 4, blocksAndRoots))
	refused(cclgenrt.Start(ctx, 4, badID), "expert id 99")
	fmt.Println("ok")
}
