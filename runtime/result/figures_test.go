package result

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The figures were worked out by hand from nccl-tests' definitions: a request of 1,000,000 bytes of a
// 4-byte type on 6 ranks, which takes 250 us. A block is 1,000,000 / 4 / 6 = 41,666.7 elements, and
// 41,664 of them fill whole 16-byte units.
func TestEveryCollectivesBandwidth(t *testing.T) {
	worked := map[string]struct {
		count, size  int64
		algBW, busBW float64
	}{
		"all_reduce":     {250_000, 1_000_000, 4, 6.666667},
		"broadcast":      {250_000, 1_000_000, 4, 4},
		"reduce":         {250_000, 1_000_000, 4, 4},
		"sendrecv":       {250_000, 1_000_000, 4, 4},
		"all_gather":     {41_664, 999_936, 3.999744, 3.33312},
		"reduce_scatter": {41_664, 999_936, 3.999744, 3.33312},
		"alltoall":       {41_664, 999_936, 3.999744, 3.33312},
		"gather":         {41_664, 999_936, 3.999744, 3.33312},
		"scatter":        {41_664, 999_936, 3.999744, 3.33312},
	}
	assert.Len(t, Collectives, len(worked))
	for _, collective := range Collectives {
		want := worked[collective]
		count, size := Count(collective, 1_000_000, 4, 6)
		assert.Equal(t, []int64{want.count, want.size}, []int64{count, size}, collective)
		p := Point{Ranks: 6, Bytes: size, Samples: []float64{100, 100, 550}} // the mean counts, not the median
		assert.InDelta(t, want.algBW, p.AlgBW(), 1e-6, collective)
		assert.InDelta(t, want.busBW, p.BusBW(collective), 1e-6, collective)
	}
}

func TestOneRankUsesNoBus(t *testing.T) {
	assert.Zero(t, BusFactor(AllReduce, 1))
	assert.Zero(t, BusFactor(AllGather, 1))
	assert.Equal(t, 1.0, BusFactor(Broadcast, 1))
}

func TestSmallRequestsRoundDown(t *testing.T) {
	for _, c := range []struct {
		collective                  string
		bytes, element, count, size int64
	}{
		{AllReduce, 7, 4, 1, 4},
		{AllReduce, 3, 4, 0, 0},
		{AllGather, 127, 4, 0, 0},
		{AllGather, 128, 4, 4, 128},
		{AllGather, 255, 1, 16, 128},
		{Scatter, 400, 8, 6, 384},
		{AllToAll, 1 << 36, 2, 1 << 32, 1 << 36},
	} {
		count, size := Count(c.collective, c.bytes, c.element, 8)
		assert.Equal(t, []int64{c.count, c.size}, []int64{count, size}, "%+v", c)
	}
}

func TestStatistics(t *testing.T) {
	statistics := func(samples ...float64) []float64 {
		p := Point{Samples: samples}
		return []float64{p.Min(), p.Median(), p.P99(), p.Mean()}
	}
	assert.Equal(t, []float64{0, 0, 0, 0}, statistics())
	assert.Equal(t, []float64{7, 7, 7, 7}, statistics(7))
	assert.Equal(t, []float64{1, 3, 9, 4}, statistics(9, 1, 4, 2))
	var falling []float64
	for us := 200.0; us > 0; us-- {
		falling = append(falling, us)
	}
	assert.Equal(t, []float64{1, 100.5, 198, 100.5}, statistics(falling...))
	assert.Equal(t, 200.0, falling[0], "the samples keep their order")
}

func TestRatesOfARecipe(t *testing.T) {
	p := Point{Ranks: 2, Bytes: 8000, WireBytes: 2000, FLOPs: 6_000_000, Samples: []float64{3, 3, 6}}
	assert.InDelta(t, 2e12, p.FLOPSPerSecond(), 1)
	assert.InDelta(t, 0.5, p.BusBW(""), 1e-9)
	p.Samples = []float64{0}
	assert.Equal(t, []float64{0, 0}, []float64{p.AlgBW(), p.FLOPSPerSecond()})
}

func TestHidden(t *testing.T) {
	for together, want := range map[float64]float64{140: 0, 130: 0.25, 100: 1, 90: 1, 200: 0} {
		share, ok := (&Profile{CommunicationUS: 40, ComputeUS: 100, TogetherUS: together}).Hidden()
		assert.True(t, ok)
		assert.InDelta(t, want, share, 1e-9, together)
	}
	_, ok := (&Profile{CommunicationUS: 40, TogetherUS: 40}).Hidden()
	assert.False(t, ok)
}

func TestImbalance(t *testing.T) {
	imbalance := func(rows ...[]int64) float64 { return (&Traffic{Rows: rows}).Imbalance() }
	assert.Equal(t, 1.0, imbalance([]int64{9, 9}, []int64{1, 1}), "what ranks send does not count")
	assert.Equal(t, 1.5, imbalance([]int64{4, 1}, []int64{2, 1}))
	assert.Equal(t, 2.0, imbalance([]int64{0, 5}, []int64{0, 5}))
	assert.Equal(t, 1.0, imbalance([]int64{0}))
}

func TestNames(t *testing.T) {
	root := 1
	for want, c := range map[string]struct {
		file  File
		point Point
	}{
		"bytes=64/type=half/op=max/root=1/ranks=2/in-place": {
			File{Collective: Reduce}, Point{Bytes: 64, Type: "half", Op: "max", Root: &root, Ranks: 2, InPlace: true}},
		"bytes=64/type=float/ranks=2": {File{Collective: SendRecv}, Point{Bytes: 64, Type: "float", Op: "sum", Root: &root, Ranks: 2}},
		"preset=small/tokens=128/chunks=4/ranks=3": {
			File{Swept: []string{"ranks", "chunks", "tokens", "preset"}},
			Point{Preset: "small", Sizes: map[string]int64{"tokens": 128, "hidden": 8}, Chunks: 4, Ranks: 3, Bytes: 9}},
	} {
		assert.Equal(t, want, c.file.NamePoint(&c.point))
	}
	f := withPoints(File{Collective: AllGather}, Point{Ranks: 2}, Point{Ranks: 2, InPlace: true}, Point{Ranks: 2}, Point{Ranks: 2})
	assert.Equal(t, "bytes=0/ranks=2#3", f.Points[3].Name)
	assert.Equal(t, "bytes=0/ranks=2#2", f.NamePoint(&f.Points[2]), "a point that has joined keeps its name")
}

func withPoints(f File, points ...Point) *File {
	for _, p := range points {
		p.Name = f.NamePoint(&p)
		f.Points = append(f.Points, p)
	}
	return &f
}
