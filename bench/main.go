// Command bench times the cpu backend against its peers on 2 ranks. The two sides take turns within
// one run, because only their ratio means anything on a shared machine.
//
//	go run ./bench
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
)

// comparison is a recipe at given sizes, the peer that it is timed against, and the target.
type comparison struct {
	work        string
	recipe      string
	sizes       []string
	tensorBytes int64 // over both ranks, staging included
	peer        peer
	mostOfPeer  float64 // our time may be at most this multiple of the peer's
}

const (
	mib           = 1 << 20
	mostOfTensors = 1.5 // peak memory, verification included
	timedCalls    = 20
	ranks         = 2
)

var comparisons = []comparison{
	{
		work: "reduce-scatter f32, 64 MiB", recipe: "reduce_scatter", sizes: []string{"n=16777216"}, tensorBytes: 128 * mib,
		peer: peer{name: "Open MPI", source: "mpi_reduce_scatter.cpp", mpi: true, bytes: 64 * mib}, mostOfPeer: 1.0 / 5,
	},
	{
		work: "group norm bf16, 32 MiB a rank", recipe: "groupnorm",
		sizes: []string{"batch=512", "channels=128", "pixels=512", "groups=1"}, tensorBytes: 128 * mib,
		peer: peer{name: "plain copy", source: "copy.cpp", bytes: 32 * mib}, mostOfPeer: 3,
	},
}

func main() {
	rounds := flag.Int("rounds", 5, "turns that each side takes")
	flag.Parse()
	if err := run(context.Background(), max(*rounds, 1)); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, rounds int) error {
	scratch, err := os.MkdirTemp("", "cclgen-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "work (cpu backend, 2 ranks)\tcclgen\tpeer\tours / peer\ttarget\tpeak memory / tensors\ttarget")
	for _, c := range comparisons {
		row, err := c.measure(ctx, scratch, rounds)
		if err != nil {
			return fmt.Errorf("%s: %w", c.work, err)
		}
		_, _ = fmt.Fprintln(table, row)
	}
	return table.Flush()
}

func (c comparison) measure(ctx context.Context, scratch string, rounds int) (string, error) {
	harness, err := buildHarness(ctx, c.recipe)
	if err != nil {
		return "", err
	}
	peerCommand, err := c.peer.build(ctx, scratch)
	if err != nil {
		return "", err
	}
	var ours, theirs, ratios []float64
	var peak int64
	for range rounds {
		our, memory, err := timeHarness(ctx, harness, c.sizes)
		if err != nil {
			return "", err
		}
		their, err := timePeer(ctx, peerCommand)
		if err != nil {
			return "", err
		}
		ours, theirs, ratios, peak = append(ours, our), append(theirs, their), append(ratios, our/their), max(peak, memory)
	}
	ratio, memory := median(ratios), float64(peak)/float64(c.tensorBytes)
	return fmt.Sprintf("%s\t%.2f ms\t%s %.2f ms\t%.3f (%.3f to %.3f)\t%s\t%.2f\t%s", c.work, median(ours)/1e3,
		c.peer.name, median(theirs)/1e3, ratio, slices.Min(ratios), slices.Max(ratios), judge(ratio, c.mostOfPeer),
		memory, judge(memory, mostOfTensors)), nil
}

func judge(value, most float64) string {
	if value > most {
		return fmt.Sprintf("%g MISSED", most)
	}
	return fmt.Sprintf("%g met", most)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
