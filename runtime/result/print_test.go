package result

import (
	"encoding/csv"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func printed(t *testing.T, format string, f *File) string {
	t.Helper()
	var out strings.Builder
	printer, err := NewPrinter(format, &out)
	require.NoError(t, err)
	require.NoError(t, f.Print(printer))
	return out.String()
}

func allReduce(points ...Point) *File {
	for i := range points {
		points[i].Type, points[i].Op, points[i].Count = "float", "sum", points[i].Bytes/4
	}
	return withPoints(File{Recipe: "sum", Collective: AllReduce, Complete: true, Provenance: Provenance{
		Tool: "cclgen v1", Backend: "cpu", Device: "Xeon", Hosts: []string{"a"}, Clock: "host", AcrossRanks: "max",
		Request: &Request{MinBytes: 1000, MaxBytes: 8000, StepFactor: 2, Warmups: 1, Iterations: 2, Checks: 1},
	}}, points...)
}

func TestCollectiveTable(t *testing.T) {
	f := allReduce(
		Point{Ranks: 4, Bytes: 1000, Verdict: Pass, Samples: []float64{1, 3}},
		Point{Ranks: 4, Bytes: 1000, Verdict: Unchecked, Samples: []float64{1}, InPlace: true},
		Point{Ranks: 4, Bytes: 2000, Verdict: Pass, Samples: []float64{4}},
		Point{Ranks: 4, Bytes: 4e9, Verdict: Fail, Wrong: 3, Samples: []float64{2e6}, InPlace: true},
	)
	assert.Equal(t, `# cclgen v1
# Recipe: sum
# Backend: cpu (no GPU was used, and these figures say nothing about one)
# Device: Xeon
# Clock: host
# Across ranks: max
# Collective test starting: all_reduce_perf
# nThread 1 nGpus 4 minBytes 1000 maxBytes 8000 step: 2(factor) warmup iters: 1 iters: 2 agg iters: 1 validation: 1 graph: 0
#
# Using devices
#  Rank  0 Group  0 Pid      0 on          a device  0 [cpu] Xeon
#  Rank  1 Group  0 Pid      0 on          a device  0 [cpu] Xeon
#  Rank  2 Group  0 Pid      0 on          a device  0 [cpu] Xeon
#  Rank  3 Group  0 Pid      0 on          a device  0 [cpu] Xeon
#
#                                                              out-of-place                       in-place
#       size         count      type   redop    root     time   algbw   busbw  #wrong     time   algbw   busbw  #wrong
#        (B)    (elements)                               (us)  (GB/s)  (GB/s)             (us)  (GB/s)  (GB/s)`+"        "+`
        1000           250     float     sum      -1     2.00    0.50    0.75       0     1.00    1.00    1.50     N/A
        2000           500     float     sum      -1     4.00    0.50    0.75       0      N/A     N/A     N/A     N/A
  4000000000    1000000000     float     sum      -1      N/A     N/A     N/A     N/A  2000000    2.00    3.00       3
# Out of bounds values : 1 FAILED
# Avg bus bandwidth    : 1.5`+" "+`
#
# Collective test concluded: all_reduce_perf
`, printed(t, "table", f))
}

func TestOnlyAWholeSweepIsOK(t *testing.T) {
	f := allReduce(Point{Ranks: 2, Bytes: 8, Verdict: Pass, Samples: []float64{1}})
	assert.Contains(t, printed(t, "table", f), "# Out of bounds values : 0 OK\n")
	f.Complete = false
	text := printed(t, "table", f)
	assert.NotContains(t, text, "OK")
	assert.Contains(t, text, "1.00    0.01    0.01       0      N/A", "the last row is kept")
}

func TestRecipeTable(t *testing.T) {
	f, _ := version1(t)
	_, text, _ := strings.Cut(printed(t, "table", f), "\n\n")
	assert.Equal(t, `  tokens   chunks   ranks     min (us)  median (us)     p99 (us) on the wire    GFLOP/s  verdict
     128        1       2       140.00       150.00       160.00     1.5 MiB      20.00  PASS
     128        4       2       110.00       120.00       190.00     1.5 MiB      25.00  PASS
     128        8       2        10.00        10.00        10.00       512 B          -  FAIL (7 wrong)

Time per step, each with nothing beside it
  point                        step  stream         time (us)  share
  tokens=128/chunks=4/ranks=2  sent  communication      40.00   27%
                               up    compute           110.00   73%

Overlap
  point                        communication alone (us)  compute alone (us)  together (us)  hidden
  tokens=128/chunks=4/ranks=2  40.00                     110.00              120.00          75%

MoE traffic, in rows that a rank receives
  point                        step  routing  fewest  most  imbalance
  tokens=128/chunks=4/ranks=2  sent  zipf     64      192   1.50

Best chunks
  point               chunks  median (us)  gain
  tokens=128/ranks=2  -       -            the cpu backend overlaps nothing, so only a GPU can tell
`, text)
}

func csvRows(t *testing.T, f *File) (rows []map[string]string) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(printed(t, "csv", f))).ReadAll()
	require.NoError(t, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestCSV(t *testing.T) {
	f, _ := version1(t)
	rows := csvRows(t, f)
	require.Len(t, rows, 3)
	for column, want := range map[string]string{
		"backend": "cpu", "sizes": "hidden=64 tokens=128", "chunks": "4", "root": "", "min_us": "110", "median_us": "120", "p99_us": "190",
		"mean_us": "140", "wire_bytes": "1572864", "flop_s": "2.5e+10", "hidden": "0.75", "imbalance": "1.5", "verdict": "PASS",
	} {
		assert.Equal(t, want, rows[1][column], column)
	}
	assert.Empty(t, rows[0]["hidden"])
}

func TestCSVHoldsNoFormula(t *testing.T) {
	f, _ := version1(t)
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "' =1", "a;=1": "a;'=1", "a,\"b\"\n=1": `a,"b" =1`,
	} {
		f.Recipe, f.Provenance.Device, f.Points[0].Name, f.Points[0].Preset = text, text, text, text
		row := csvRows(t, f)[0]
		assert.Equal(t, []string{want, want, want, want}, []string{row["recipe"], row["device"], row["point"], row["preset"]})
	}
}

func TestGoFormat(t *testing.T) {
	f, _ := version1(t)
	lines := strings.Split(strings.TrimSpace(printed(t, "go", f)), "\n")
	require.Len(t, lines, 5+6+1)
	assert.Equal(t, "backend: cpu", lines[0])
	assert.Equal(t, "BenchmarkMoe/tokens=128/chunks=1/ranks=2\t2\t160000.0 ns/op\t204.8 MB/s\t1.875e+10 FLOP/s", lines[5])
	assert.Equal(t, "--- FAIL: BenchmarkMoe/tokens=128/chunks=8/ranks=2", lines[11])
}

func TestAUsersTextStartsNoLine(t *testing.T) {
	const text = "x\x1b[2J\nplanted"
	recipe, _ := version1(t)
	recipe.Points[1].Profile.Steps[0].Name = text
	for _, f := range []*File{recipe, allReduce(Point{Ranks: 1, Verdict: Pass, Samples: []float64{1}})} {
		f.Recipe, f.Provenance.Device, f.Provenance.Hosts = text, text, []string{text}
		f.Points[0].Name, f.Points[0].Preset, f.Points[0].Type = text, text, text
		for _, format := range Formats {
			assert.NotRegexp(t, "\x1b|\nplanted", printed(t, format, f), format)
		}
	}
}

func TestPrintersReportFailures(t *testing.T) {
	_, err := NewPrinter("xml", io.Discard)
	assert.ErrorContains(t, err, "table, csv, go, json")
	f, _ := version1(t)
	reader, closed := io.Pipe()
	require.NoError(t, reader.Close())
	for _, format := range Formats {
		printer, err := NewPrinter(format, closed)
		require.NoError(t, err)
		assert.ErrorIs(t, f.Print(printer), io.ErrClosedPipe, format)
	}
}
