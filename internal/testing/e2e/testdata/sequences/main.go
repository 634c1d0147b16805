// Sequences makes several calls on one kernel object on 4 ranks, checks each result, and prints how
// many splits had been made after each call, and how many allocations during it. Its argument names
// the sequence.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"runtime"

	kernel "github.com/cclgen/cclgen/harness/kernel"
	cclgenrt "github.com/cclgen/cclgen/runtime"
	"github.com/cclgen/cclgen/runtime/cpu"
)

const ranks, hidden, experts, slots = 4, 8, 8, 2

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A routing gives the expert of a token's slot.
type routing func(token, slot int64) int32

func uniform(token, slot int64) int32 { return int32((token + slot*3) % experts) }
func toOneExpert(_, _ int64) int32    { return 5 }

// The last rank, with tokens from 17 and experts from 6, neither sends nor receives.
func lastRankIdle(token, slot int64) int32 {
	if token >= 17 {
		return -1
	}
	return int32((token + slot) % 6)
}

func shuffled(call int64) routing {
	return func(token, slot int64) int32 { return int32((token*token*(call+1)+slot*call+call)%(experts+1)) - 1 }
}

type caller struct {
	ctx    context.Context
	rank   *cclgenrt.Rank
	kernel *cclgenrt.Kernel
	counts *[]cpu.Counters
	from   func(call func()) // runs each use of the kernel
}

// tile returns this rank's part of a matrix.
func tile[T any](shape cclgenrt.Shape, at func(row, column int64) T) []T {
	var values []T
	for row := range shape.Local[0] {
		for column := range shape.Local[1] {
			values = append(values, at(shape.Offset[0]+row, shape.Offset[1]+column))
		}
	}
	return values
}

func upload[T cclgenrt.Element](c caller, name string, at func(row, column int64) T) *cclgenrt.Buffer[T] {
	values := tile(c.kernel.Shape(name), at)
	buffer := must(cclgenrt.Alloc[T](c.rank, int64(len(values))))
	check(buffer.Upload(values))
	return buffer
}

func (c caller) expect(want func(row, column int64) float64, inputs ...cclgenrt.Tensor) {
	out := upload(c, "out", func(_, _ int64) float32 { return -99 })
	before := c.count()
	c.from(func() { check(c.kernel.Run(c.ctx, nil, append(inputs, out)...)) })
	after := c.count()
	after.Allocations.Made -= before.Allocations.Made
	if c.rank.Index() == 0 {
		*c.counts = append(*c.counts, after)
	}
	got := make([]float32, out.Len())
	c.from(func() { check(out.Download(got)) })
	for i, value := range tile(c.kernel.Shape("out"), want) {
		if !(math.Abs(float64(got[i])-value) <= 1e-4) {
			log.Fatalf("rank %d, element %d: got %v, want %v", c.rank.Index(), i, got[i], value)
		}
	}
}

func (c caller) count() cpu.Counters {
	check(c.rank.Barrier(c.ctx))
	defer func() { check(c.rank.Barrier(c.ctx)) }()
	return cpu.Counts()
}

// route calls the recipe in which each expert scales its rows.
func (c caller) route(routings ...routing) {
	x := func(token, i int64) float32 { return float32(token*hidden + i) }
	scale := func(expert, i int64) float32 { return float32(expert + i + 1) }
	for _, to := range routings {
		c.expect(func(token, i int64) (sum float64) {
			for slot := range int64(slots) {
				if expert := to(token, slot); expert >= 0 {
					sum += float64(x(token, i) * scale(int64(expert), i))
				}
			}
			return sum
		}, upload(c, "x", x), upload(c, "ids", to), upload(c, "scale", scale))
	}
}

// normalise calls the recipe of a group norm, with two channels in each group. The values of a group
// are its own mean plus and minus 1, so a rank that does not hear from its partner gets 0.
func (c caller) normalise(channelCounts ...int64) {
	sign := func(channel, _ int64) float64 { return float64(channel%2*2 - 1) }
	for _, channels := range channelCounts {
		check(c.kernel.Resize(c.ctx, map[string]int64{"channels": channels, "groups": channels / 2}))
		c.expect(sign, upload(c, "x", func(channel, i int64) float32 { return float32(channel/2*10) + float32(sign(channel, i)) }))
	}
}

// elsewhere runs a call on a thread that has never had a device, with yields around it.
func elsewhere(call func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.Gosched()
		runtime.LockOSThread() // the thread ends with this goroutine
		call()
	}()
	<-done
	runtime.Gosched()
}

func (c caller) run(sequence string) error {
	switch sequence {
	case "idle":
		c.route(lastRankIdle, uniform)
	case "growing":
		c.route(uniform, uniform, toOneExpert, uniform)
	case "rerouted":
		for call := range int64(8) {
			c.route(shuffled(call))
		}
	case "moving":
		for call := range int64(8) {
			c.from = elsewhere
			if call%2 == 1 {
				c.from = func(call func()) { runtime.Gosched(); call(); runtime.Gosched() }
			}
			c.route(shuffled(call))
		}
	case "regrouped":
		c.normalise(2, 4, 2, 4)
	default:
		return fmt.Errorf("no sequence %q", sequence)
	}
	return c.kernel.Close()
}

func main() {
	var counts []cpu.Counters
	check(cclgenrt.Start(context.Background(), ranks, func(ctx context.Context, rank *cclgenrt.Rank) error {
		k := must(kernel.Definition().New(ctx, rank, nil))
		return caller{ctx, rank, k, &counts, func(call func()) { call() }}.run(os.Args[1])
	}))
	check(json.NewEncoder(os.Stdout).Encode(counts))
}
