package result

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// chunkSweep has chunks 1, 2, 4 and so on, with these typical times and a noise of this share.
func chunkSweep(backend string, seed uint64, samples int, noise float64, times ...float64) *File {
	random := rand.New(rand.NewPCG(seed, 0))
	f := File{Collective: AllReduce, Provenance: Provenance{Backend: backend}}
	var points []Point
	for i, us := range times {
		p := Point{Ranks: 2, Chunks: 1 << i, Verdict: Pass}
		for range samples {
			p.Samples = append(p.Samples, us*(1+noise*random.ExpFloat64()))
		}
		points = append(points, p)
	}
	return withPoints(f, points...)
}

func TestABestCountOfChunksNeedsAClearGain(t *testing.T) {
	for want, f := range map[string]*File{
		"# Best chunks for bytes=0/ranks=2: 4\n":   chunkSweep("cuda", 1, 20, 0.02, 100, 85, 70, 69, 90),
		"the cpu backend overlaps nothing":         chunkSweep("cpu", 1, 20, 0.02, 100, 70),
		"too few samples":                          chunkSweep("hip", 1, 4, 0.02, 100, 70),
		"no count is clearly faster than chunks=1": chunkSweep("cuda", 1, 20, 0, 100, 98, 120),
	} {
		assert.Contains(t, printed(t, "table", f), want)
	}
}

func TestNoiseNamesNoCountOfChunks(t *testing.T) {
	for _, samples := range []int{5, 20, 100} {
		named := 0
		for seed := range uint64(200) {
			choices := chunkSweep("cuda", seed, samples, 0.5, 100, 100, 100, 100).BestChunks()
			require.Len(t, choices, 1)
			if choices[0].Best != nil {
				named++
			}
		}
		assert.LessOrEqual(t, named, 10, "of 200 sweeps with %d samples", samples)
	}
}
