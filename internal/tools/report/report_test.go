package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/runtime/result"
)

func pageOf(files ...*result.File) *page {
	var inputs []Input
	for i, f := range files {
		inputs = append(inputs, Input{Source: fmt.Sprintf("%c.json", 'a'+i), File: f})
	}
	return newPage(inputs)
}

func chartsOf(files ...*result.File) []*drawing { return pageOf(files...).Sections[0].Charts() }

func titles(drawings []*drawing) (titles []string) {
	for _, d := range drawings {
		titles = append(titles, d.Title)
	}
	return titles
}

func (d *drawing) words() string {
	var words []string
	for _, l := range d.Labels {
		words = append(words, l.Text)
	}
	return strings.Join(words, " ")
}

func (d *drawing) shapes(class string) []shape {
	return slices.DeleteFunc(slices.Clone(d.Shapes), func(s shape) bool { return !slices.Contains(strings.Fields(s.Class), class) })
}

// start is the place at which the shape's path begins.
func (s shape) start(t *testing.T) (x, y float64) {
	_, err := fmt.Sscanf(s.Path, "M%g %g", &x, &y)
	require.NoError(t, err)
	return x, y
}

func (d *drawing) label(t *testing.T, text string) label {
	i := slices.IndexFunc(d.Labels, func(l label) bool { return l.Text == text })
	require.GreaterOrEqual(t, i, 0, "no label %q in %s", text, d.words())
	return d.Labels[i]
}

func TestPointsLieAtTheirTicks(t *testing.T) {
	f := allReduce("cpu", 1, 1<<10, 1<<20, 1<<30)
	for i, us := range []float64{10, 1e3, 1e6} {
		f.Points[i].Samples = []float64{us}
	}
	chart := chartsOf(f)[1]
	markers := chart.shapes("marker")
	for i, ticks := range [][2]string{{"1 KiB", "10 µs"}, {"1 MiB", "1 ms"}, {"1 GiB", "1 s"}} {
		x, y := markers[i].start(t)
		assert.InDelta(t, chart.label(t, ticks[0]).X, x, 0.1)
		assert.InDelta(t, chart.label(t, ticks[1]).Y-4, y, 0.1)
	}
	step := func(from, to string) float64 { return chart.label(t, from).Y - chart.label(t, to).Y }
	assert.Positive(t, step("10 µs", "100 µs"))
	assert.InDelta(t, step("10 µs", "100 µs"), step("100 ms", "1 s"), 1e-6)
	assert.InDelta(t, chart.label(t, "1 MiB").X, (chart.label(t, "1 KiB").X+chart.label(t, "1 GiB").X)/2, 1e-6)
	assert.Empty(t, chart.shapes("band"), "one sample has no spread")
}

func TestBandwidthAndItsBand(t *testing.T) {
	// 2 MB in 1 ms is 2 GB/s, and an all-reduce on 4 ranks moves 1.5 times that.
	f := allReduce("cpu", 1, 2e6, 4e6)
	f.Points[0].Samples = []float64{500, 1000, 1000, 4000, 4000}
	chart := chartsOf(f)[0]
	assert.Equal(t, "#1 cpu · bytes=2000000: 3 GB/s, PASS", chart.shapes("marker")[0].Tip)
	assert.Len(t, chart.shapes("band"), 1)
	middle, low, high := algorithmRate.of(&f.Points[0])
	assert.InDeltaSlice(t, []float64{2, 0.5, 4}, []float64{middle, low, high}, 1e-9)
}

func TestChartsFollowTheSweep(t *testing.T) {
	oneRank := allReduce("cpu", 1, 8, 16)
	oneRank.Points[0].Ranks, oneRank.Points[1].Ranks = 1, 1
	chunks := newFile("gemm", "cpu", "chunks")
	for _, n := range []int64{1, 2, 4} {
		p := newPoint(fmt.Sprint("chunks=", n), 0, 10)
		p.Chunks = n
		chunks.Points = append(chunks.Points, p)
	}
	sweep := []string{"all_reduce: bus bandwidth against size", "all_reduce: latency against size"}
	for name, c := range map[string]struct {
		files []*result.File
		want  []string
	}{
		"a collective":           {[]*result.File{allReduce("cpu", 1, 0, 8, 16)}, sweep},
		"a point beside a sweep": {[]*result.File{allReduce("cpu", 1, 8), allReduce("cuda", 1, 8, 16)}, sweep},
		"one rank":               {[]*result.File{oneRank}, []string{"all_reduce: algorithm bandwidth against size", sweep[1]}},
		"one point":              {[]*result.File{allReduce("cpu", 1, 8)}, []string{"all_reduce: latency"}},
		"only zero":              {[]*result.File{allReduce("cpu", 1, 0, 0)}, []string{"all_reduce: latency"}},
		"no point":               {[]*result.File{allReduce("cpu", 1)}, nil},
		"chunks":                 {[]*result.File{chunks}, []string{"gemm: latency against chunks"}},
		"two names": {[]*result.File{moe("moe", 2, 4)}, []string{
			"moe: latency against tokens", "moe: wire bandwidth against tokens", "moe: matmul rate against tokens",
		}},
	} {
		assert.Equal(t, c.want, titles(chartsOf(c.files...)), name)
	}
}

func TestOtherSweptNamesBecomeCurves(t *testing.T) {
	chart := chartsOf(moe("moe", 2, 4))[0]
	assert.Len(t, chart.shapes("curve"), 2)
	assert.Contains(t, chart.words(), "#1 cpu · ranks=2 · a.json #1 cpu · ranks=4 · a.json")

	many := allReduce("cpu", 1)
	for kind := range 9 {
		for _, inPlace := range []bool{false, true} {
			for _, p := range allReduce("cpu", 1, 8, 16).Points {
				p.Type, p.InPlace = fmt.Sprint("type", kind), inPlace
				many.Points = append(many.Points, p)
			}
		}
	}
	charts := chartsOf(many)
	require.Len(t, charts, 4)
	assert.Len(t, charts[0].shapes("curve"), 14)
	assert.Equal(t, "curve c1 dashed", charts[2].shapes("curve")[3].Class)
	assert.Contains(t, charts[2].words(), "(2 of 2)")
	assert.Contains(t, charts[2].words(), "type8 · in place")
}

func TestEveryChartStatesBackendsAndFlaws(t *testing.T) {
	ours, vendor := allReduce("cpu", 1, 0, 8, 16, 32), allReduce("cuda", 1, 8, 16)
	ours.Points[2].Verdict, ours.Complete, vendor.Points[1].Verdict = result.Fail, false, result.Unchecked
	for _, chart := range chartsOf(ours, vendor) {
		for _, words := range []string{
			"cpu backend, not a GPU · Model CPU", "cuda backend · Model CUDA",
			"#1 cpu · FAILED · INCOMPLETE", "#2 cuda · UNVERIFIED", "Not shown: 1 point at 0",
		} {
			assert.Contains(t, chart.words(), words)
		}
		assert.Len(t, chart.shapes("cross"), 1)
		assert.Len(t, chart.shapes("hollow"), 1)
	}
}

func TestInsideACall(t *testing.T) {
	f := moe("moe", 2)
	f.Points[3].Traffic[0].Rows = [][]int64{{70, 0}, {20, 10}}
	details := pageOf(f).Runs[0].Details()
	require.Len(t, details, 4)
	drawings := details[3].Drawings
	assert.Equal(t, []string{
		"Streams during one call, on one rank", "Overlap: 75% hidden", "Time per step, each alone", "Traffic in step moe: imbalance 1.80×",
	}, titles(drawings))
	assert.Contains(t, drawings[0].words(), "both at once: 200 µs of 800 µs")

	cells := drawings[3].shapes("cell")
	assert.Equal(t, shape{"cell h2", cells[2].Path, "rank 1 to rank 0: 20 rows"}, cells[2])
	assert.Equal(t, "cell h0", cells[1].Class)
	x0, y0 := cells[0].start(t)
	x2, y2 := cells[2].start(t)
	assert.True(t, x2 == x0 && y2 > y0, "a sender is a row")
	assert.Contains(t, drawings[3].words(), "most 90, by rank 0; mean 50")
	assert.Equal(t, []string{"0", "70", "90", "70"}, details[3].Tables[0].Rows[0].Cells)
}

func TestLargeRunsGiveABoundedPage(t *testing.T) {
	f := moe("moe", 2, 4, 300)
	r := pageOf(f).Runs[0]
	details := r.Details()
	require.Len(t, details, mostDetails)
	assert.Equal(t, f.Points[11].Name, details[mostDetails-1].Name)
	assert.Contains(t, details[mostDetails-1].Drawings[3].words(), "A cell is 3 by 3 ranks.")
	assert.Len(t, r.pointTable().Rows, 12)
	page, err := HTML([]Input{{Source: "a", File: f}})
	require.NoError(t, err)
	assert.Less(t, len(page), 2<<20)
}

func TestPointTable(t *testing.T) {
	f := allReduce("cpu", 1, 2e6)
	f.Points[0].Samples, f.Points[0].Verdict, f.Points[0].Wrong = []float64{500, 500, 1000, 4000, 4000}, result.Fail, 7
	points := pageOf(f).Runs[0].pointTable()
	assert.Equal(t, []string{
		"point", "verdict", "size (B)", "samples", "min (µs)", "median (µs)", "p99 (µs)", "mean (µs)", "algbw (GB/s)", "busbw (GB/s)",
	}, points.Head)
	assert.Equal(t, []row{{"bad", []string{"bytes=2000000", "FAIL, 7 wrong", "2000000", "5", "500", "1000", "4000", "2000", "1", "1.5"}}}, points.Rows)
}

func TestExtremeValuesStayOnThePage(t *testing.T) {
	for _, samples := range [][]float64{nil, {0}, {0, 5}, {10}, {1e-99, 1e99}, {math.SmallestNonzeroFloat64}, {math.MaxFloat64}} {
		for _, sizes := range [][]int64{{0}, {1, math.MaxInt64}, {1 << 60, 1<<60 + 256}} {
			f := allReduce("cpu", 1, sizes...)
			for i := range f.Points {
				f.Points[i].Samples, f.Points[i].Profile = samples, &result.Profile{Steps: make([]result.Step, 2), Timeline: make([]result.Span, 1)}
				f.Points[i].Traffic = []result.Traffic{{}, {Rows: [][]int64{{0}}}}
			}
			page, err := HTML([]Input{{Source: "a", File: f}})
			require.NoError(t, err)
			assert.NotRegexp(t, `( d| x| y|height)="[^"]*(NaN|Inf|\d{5})`, string(page), "%v at %v", samples, sizes)
		}
	}
}

func TestABaselineStandsBesideItsPoint(t *testing.T) {
	f := newFile("norm", "cuda")
	f.Points = []result.Point{newPoint("collective", 1000, 103), newPoint("kernels", 500_000, 12), newPoint("alone", 1, 1)}
	f.Points[0].Baseline = &result.Baseline{Kind: result.Bare, Samples: []float64{100}}
	f.Points[1].Baseline = &result.Baseline{Kind: result.Copy, Samples: []float64{10}}
	f.Points[1].KernelBytes, f.Points[1].Profile = 860_000, &result.Profile{ComputeUS: 10}
	assert.Equal(t, []row{
		{Cells: []string{"collective", "bare", "103", "100", "+3.0%", "", "", ""}},
		{Cells: []string{"kernels", "copy", "12", "10", "", "86", "100", "86.0%"}},
	}, pageOf(f).Runs[0].baselineTable().Rows)
}
