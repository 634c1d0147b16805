package ingest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/runtime/result"
)

const (
	request = "# nThread 1 nGpus 1 minBytes 1048576 maxBytes 1073741824 step: 32(factor) warmup iters: 5 iters: 20 agg iters: 1 validation: 1\n"
	columns = "#      out-of-place      in-place\n#  size  count  type  redop  root  time  algbw  busbw  #wrong  time  algbw  busbw  #wrong\n"
	footer  = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 1\n"
)

func starting(test string) string { return "# Collective test starting: " + test + "_perf\n" + request }

func listOf(host string, ranks ...int) (text string) {
	for _, rank := range ranks {
		text += fmt.Sprintf("#  Rank %2d Group  0 Pid %6d on %10s device  0 [0x01] NVIDIA Made-up\n", rank, 100+rank, host)
	}
	return text
}

// rowsOf gives three rows as the test would print them, at about 100 GB/s.
func rowsOf(collective string, ranks int) (text string) {
	op, root, inPlace := "none", -1, "0"
	if result.Reduces(collective) {
		op = "sum"
	}
	if result.HasRoot(collective) {
		root = 0
	}
	if collective == result.AllToAll || collective == result.SendRecv {
		inPlace = notMeasured
	}
	for _, request := range []int64{1 << 20, 1 << 25, 1 << 30} {
		count, size := result.Count(collective, request, 4, ranks)
		text += fmt.Sprintf("%12d  %12d  %8s  %6s  %6d", size, count, "float", op, root)
		for i, wrong := range []string{"0", inPlace} {
			us := 20 + float64(size)/1e5 + 7*float64(i)
			algBW := float64(size) / us / 1e3
			text += fmt.Sprintf("  %7.2f  %6.2f  %6.2f  %6s", us, algBW, algBW*result.BusFactor(collective, ranks), wrong)
		}
		text += "\n"
	}
	return text
}

func wholeLog(collective string) string {
	return starting(collective) + listOf("north", 0, 1) + columns + rowsOf(collective, 2) + footer
}

// summary has each run's test, rank count and number of points.
func summary(set *Set) (runs []string) {
	for _, r := range set.Runs {
		ranks := 0
		if len(r.Points) > 0 {
			ranks = r.Points[0].Ranks
		}
		runs = append(runs, fmt.Sprint(r.Recipe, " ", ranks, " ", len(r.Points), map[bool]string{false: " incomplete"}[r.Complete]))
	}
	return runs
}

func TestARunThatDiedIsKept(t *testing.T) {
	const failure = "north: Test NCCL failure common.cu:1 'internal error'\n .. north pid 100: Test failure common.cu:2\n"
	const cancelled = "slurmstepd: error: *** JOB 7 ON north CANCELLED AT 2026-01-02T03:04:05 DUE TO TIME LIMIT ***\n"
	head, rows := starting("alltoall")+listOf("north", 0, 1), rowsOf("alltoall", 2)
	for _, c := range []struct{ log, run, why string }{
		{head + columns + failure, "alltoall 0 0", "internal error"},
		{head + failure, "alltoall 0 0", "internal error"},
		{starting("alltoall") + failure, "alltoall 0 0", "internal error"},
		{failure, "unnamed test 0 0", "internal error"},
		{head, "alltoall 0 0", ""},
		{head + columns + rows[:len(rows)-34] + cancelled, "alltoall 2 5", "TIME LIMIT"},
		{head + columns + rows + "srun: error: north: task 1: Segmentation fault\n", "alltoall 2 6", "task 1"},
	} {
		set := read(t, wholeLog("reduce")+c.log+wholeLog("alltoall"), "run.log", 0)
		require.Equal(t, []string{"reduce 2 6", c.run + " incomplete", "alltoall 2 6"}, summary(set), c.log)
		assert.Contains(t, set.Runs[1].Failure, c.why)
		assert.Empty(t, set.Runs[0].Failure+set.Runs[2].Failure)
	}
}

func TestAStrayLineNamesNoRun(t *testing.T) {
	table := request + listOf("north", 0, 1) + columns + rowsOf("all_gather", 2) + footer
	for _, stray := range []string{
		"libfabric:1:2::core:core:register():4<info> provider: some_hook_perf (1.0)", "Linking a.o > /build/hypercube_perf",
		"scatter_perf  hypercube_perf", "$ ./broadcast_perf -g 2", "# Recipe: pancakes", "# Backend: cpu", "ib_write_perf finished",
	} {
		f := one(t, stray+"\n"+table)
		assert.Equal(t, "all_gather cuda", f.Recipe+" "+f.Provenance.Backend, stray)
	}
}

func TestCopiesWithoutMPIAreOneRunWithAWarning(t *testing.T) {
	a, b, rows := listOf("north", 0), listOf("south", 0), rowsOf("all_reduce", 1)
	first, rest, _ := strings.Cut(rows, "\n")
	for _, log := range []string{
		request + request + a + b + columns + rows + columns + footer + rows + footer,
		request + a + request + b + columns + columns + rows + rows + footer + footer,
		request + a + columns + first + "\n" + request + b + columns + rest + rows + footer + footer,
	} {
		set := read(t, log+wholeLog("reduce"), "all_reduce.log", 0)
		require.Equal(t, []string{"all_reduce 1 6", "reduce 2 6"}, summary(set), log)
		assert.Len(t, set.Runs[0].Points[5].Samples, 2)
		assert.Regexp(t, "^.*2 processes each ran the test alone.*MPI=1.*$", strings.Join(set.Warnings(), "\n"))
		assert.ErrorContains(t, read(t, log, "run.log", 0).Unread[0], "MPI=1")
	}
	alone := request + a + columns + rows + footer
	assert.Empty(t, read(t, alone+strings.ReplaceAll(alone, "north", "south"), "all_reduce.log", 0).Warnings())
}

func TestTheFiguresSettleTheRankCount(t *testing.T) {
	for _, collective := range []string{"all_reduce", "all_gather", "reduce_scatter", "alltoall", "gather"} {
		for _, ranks := range []int{2, 6, 16, 72} {
			rows := rowsOf(collective, ranks)
			for _, text := range []string{
				columns + rows + footer,
				listOf("north", 0) + columns + rows + footer,
				listOf("north", 0) + "# ...\n" + listOf("south", ranks-1) + columns + rows + footer,
				strings.ReplaceAll(columns+rows+footer, "# ", ""),
				rows + footer,
			} {
				assert.Equal(t, []string{fmt.Sprint(collective, " ", ranks, " 6")}, summary(read(t, text, collective+".txt", 0)), text)
			}
		}
	}
	bare := one(t, strings.TrimSpace(rowsOf("all_reduce", 8)))
	assert.Equal(t, []any{6, "unknown"}, []any{len(bare.Points), bare.Provenance.Backend})
}

func TestAnOpenRankCountIsAskedFor(t *testing.T) {
	for ranks, text := range map[int]string{
		8:    columns + rowsOf("broadcast", 8),
		4:    listOf("north", 0, 1) + "...\n" + columns + rowsOf("broadcast", 4),
		16:   listOf("north", 0, 8) + columns + rowsOf("broadcast", 16),
		1024: columns + rowsOf("all_reduce", 1024),
	} {
		text += footer + wholeLog("reduce")
		set := read(t, text, "run.log", 0)
		assert.Equal(t, []string{"reduce 2 6"}, summary(set))
		require.Len(t, set.Unread, 1)
		assert.ErrorContains(t, set.Unread[0], "give the count with --ranks")

		set = read(t, text, "run.log", ranks)
		require.Len(t, set.Runs, 2)
		assert.Equal(t, []int{ranks, 2}, []int{set.Runs[0].Points[0].Ranks, set.Runs[1].Points[0].Ranks})
	}
	assert.ErrorContains(t, read(t, rowsOf("all_reduce", 1024), "run.log", 8).Unread[0], "--ranks 8 does not fit")
}

func TestTablesPastedOneAfterAnother(t *testing.T) {
	for _, head := range []string{columns, ""} {
		set := read(t, head+rowsOf("all_reduce", 4)+head+rowsOf("all_reduce", 8)+head+rowsOf("all_gather", 8)+footer, "run.log", 0)
		assert.Equal(t, []string{"all_reduce 4 6 incomplete", "all_reduce 8 6 incomplete", "all_gather 8 6"}, summary(set))
	}
}

func TestARowThatSlurmCutAnywhereIsPutTogether(t *testing.T) {
	text := regexp.MustCompile(`(?m)^`).ReplaceAllString(wholeLog("alltoall"), " 0: ")
	whole := points(one(t, text))
	start := strings.Index(text, "33554432")
	for at := start; at < start+strings.Index(text[start:], "\n"); at++ {
		set := read(t, text[:at]+"\n 3: a line of another rank\n 0: "+text[at:], "run.log", 0)
		require.Equal(t, whole, points(set.Runs[0].File), text[start:at])
		require.Empty(t, set.Warnings())
	}
	assert.Equal(t, whole, points(one(t, strings.ReplaceAll(text, "-1 ", "-1 0:  "))))
}

func TestADamagedRowCostsOnlyItself(t *testing.T) {
	whole := points(one(t, fixture(t, "tagged.log")))
	for _, c := range [][3]string{
		{"80.00", "8o.00", "line 21: it has 6 of its 13 columns"},
		{"80.00", "-1", `line 21: time is "-1"`},
		{"80.00", "nan", `line 21: time is "nan"`},
		{"    50.00   20.97   31.46       0", "", "line 18"},
		{"32.77   49.15       0", "32.77   59.15       0", ""},
	} {
		set := read(t, strings.ReplaceAll(fixture(t, "tagged.log"), c[0], c[1]), "run.log", 0)
		if assert.Contains(t, strings.Join(set.Warnings(), "\n"), c[2]); c[2] != "" {
			assert.Subset(t, whole, points(set.Runs[0].File))
			assert.Len(t, set.Runs[0].Points, 4)
		} else {
			assert.ErrorContains(t, set.Unread[0], "no one number of ranks")
		}
	}
}

func TestOtherLayoutsOfARow(t *testing.T) {
	for want, text := range map[string]string{
		// -I adds four columns to each half.
		"bytes=1000000/type=float/op=sum/ranks=4/in-place [50] PASS": "1000000 250000 float sum -1 40.00 25.00 37.50 0 39.00 44.00 44.00 2.10 " +
			"50.00 20.00 30.00 0 49.00 55.00 55.00 1.90",
		// The algbw of old releases left out a rank's own block.
		"bytes=1600000/type=float/ranks=4/in-place [100] PASS": "1600000 100000 float 100.0 12.00 12.00 0e+00 100.0 12.00 12.00 0e+00\n" + footer,
	} {
		assert.Equal(t, want, points(one(t, text))[1])
	}
	slow := one(t, "16000000000 4000000000 float sum -1 1.3e+07 1.25 1.88 0 1.3e+07 1.25 1.88 0")
	assert.InDelta(t, 1.25, slow.Points[0].AlgBW(), 0.001)
}
