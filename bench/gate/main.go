// Command gate counts how often `cclgen compare` is right: about a build and itself, and about that build and
// one whose calls really take 30% longer.
//
//	go run ./bench/gate
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/cclgen/cclgen/internal/cli"
	"github.com/cclgen/cclgen/internal/tools/compare"
)

const (
	recipe   = "all_reduce"
	slowdown = 1.3

	// Ranks that share a core also wait for each other's spinning, which makes the slowdown easier to find.
	mostMeasuredSlowdown = 1.4

	// The targets, in 20 comparisons.
	mostFalse  = 1
	leastFound = 18
)

var exitCodes = map[compare.Verdict]int{compare.Pass: 0, compare.Regressed: 1, compare.NoVerdict: 4}

// trial is one kind of comparison, and what came of it.
type trial struct {
	name      string
	harnesses [2]string // the reference and the candidate
	verdicts  map[compare.Verdict]int
	ratios    []float64
}

func main() {
	count := flag.Int("count", 20, "comparisons of each kind")
	turns := flag.Int("turns", 40, "runs of each side in a comparison")
	benchFlags := flag.String("bench", "--ranks 2 --sweep n=8192,65536,262144 -n 20 -w 3", "flags of each run")
	verbose := flag.Bool("v", false, "print every comparison")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := experiment{max(*count, 1), max(*turns, 1), strings.Fields(*benchFlags), *verbose}.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "gate:", err)
		os.Exit(1)
	}
}

type experiment struct {
	count, turns int
	benchFlags   []string
	verbose      bool
}

func (e experiment) run(ctx context.Context) error {
	plain, slowed, err := buildHarnesses(ctx)
	if err != nil {
		return err
	}
	itself := &trial{name: "the same build", harnesses: [2]string{plain, plain}, verdicts: map[compare.Verdict]int{}}
	planted := &trial{name: "30% slower", harnesses: [2]string{plain, slowed}, verdicts: map[compare.Verdict]int{}}
	begun := time.Now()
	for i := range e.count {
		for _, t := range []*trial{itself, planted} {
			report, err := e.compareOnce(ctx, t.harnesses)
			if err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
			t.record(report)
			fmt.Fprintf(os.Stderr, "%d of %d, %s: %s\n", i+1, e.count, t.name, report.Verdict)
			if e.verbose {
				fmt.Fprintln(os.Stderr, report.Text())
			}
		}
	}
	fmt.Printf("%s on the cpu backend, %s; %d turns a comparison; %.0f s\n",
		recipe, strings.Join(e.benchFlags, " "), e.turns, time.Since(begun).Seconds())
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "candidate\tPASS\tNO VERDICT\tREGRESSION\ttarget\tmedian time / reference")
	most, least := e.count*mostFalse/20, (e.count*leastFound+19)/20
	fmt.Fprintln(table, itself.row(fmt.Sprintf("at most %d", most)))
	fmt.Fprintln(table, planted.row(fmt.Sprintf("at least %d", least)))
	if err := table.Flush(); err != nil {
		return err
	}
	if measured := planted.medianRatio(); measured > mostMeasuredSlowdown {
		return fmt.Errorf("the slowdown came out at %.2f times, so the counts prove nothing; run on a quiet machine", measured)
	}
	if itself.verdicts[compare.Regressed] > most || planted.verdicts[compare.Regressed] < least {
		return errors.New("a target was missed")
	}
	return nil
}

// compareOnce lets the two harnesses take turns, as docs/measuring.md tells a CI job to.
func (e experiment) compareOnce(ctx context.Context, harnesses [2]string) (*compare.Report, error) {
	scratch, err := os.MkdirTemp("", "cclgen-gate")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	folders := [2]string{filepath.Join(scratch, "reference"), filepath.Join(scratch, "candidate")}
	if err := errors.Join(os.Mkdir(folders[0], 0o777), os.Mkdir(folders[1], 0o777)); err != nil {
		return nil, err
	}
	for turn := range e.turns {
		for side, harness := range harnesses {
			file := filepath.Join(folders[side], fmt.Sprintf("%d.json", turn))
			command := exec.CommandContext(ctx, harness, slices.Concat([]string{"bench", "-J", file}, e.benchFlags)...)
			if output, err := command.CombinedOutput(); err != nil {
				return nil, fmt.Errorf("%s: %w\n%s", command, err, output)
			}
		}
	}
	var output bytes.Buffer
	code := cli.Main([]string{"compare", folders[0], folders[1], "--json"}, &output, os.Stderr)
	report := new(compare.Report)
	err = json.Unmarshal(output.Bytes(), report)
	if expected, known := exitCodes[report.Verdict]; err != nil || !known || code != expected {
		return nil, fmt.Errorf("compare exited %d, and printed %s", code, &output)
	}
	return report, nil
}

func (t *trial) record(report *compare.Report) {
	t.verdicts[report.Verdict]++
	for _, recipe := range report.Recipes {
		for _, point := range recipe.Points {
			if point.Measurement != nil {
				t.ratios = append(t.ratios, point.Ratio)
			}
		}
	}
}

// medianRatio is 0 if no times were compared.
func (t *trial) medianRatio() float64 {
	if len(t.ratios) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(t.ratios))[len(t.ratios)/2]
}

func (t *trial) row(target string) string {
	return fmt.Sprintf("%s\t%d\t%d\t%d\t%s\t%.2f", t.name,
		t.verdicts[compare.Pass], t.verdicts[compare.NoVerdict], t.verdicts[compare.Regressed], target, t.medianRatio())
}
