package result

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

const (
	leastChunkSamples = 5
	leastChunkGain    = 1.05 // points are timed one after another, and a machine drifts by less than this unseen
)

// ChunkChoice is the outcome of a sweep over chunks at one configuration.
type ChunkChoice struct {
	Configuration string // the points' name, less their chunks
	Best          *Point // nil unless the samples show a gain over Fewest
	Fewest        *Point // has the fewest chunks
	Finding       string // the gain, or why no count is named
}

// BestChunks gives a choice for each configuration that ran with several chunk counts. A point that
// failed is never chosen.
func (f *File) BestChunks() []ChunkChoice {
	var order []string
	groups := map[string][]*Point{}
	for i := range f.Points {
		p := &f.Points[i]
		if p.Chunks == 0 || p.Verdict == Fail || len(p.Samples) == 0 {
			continue
		}
		name := f.configuration(p, 0)
		if groups[name] == nil {
			order = append(order, name)
		}
		groups[name] = append(groups[name], p)
	}
	var choices []ChunkChoice
	for _, name := range order {
		points := groups[name]
		slices.SortStableFunc(points, func(a, b *Point) int { return cmp.Compare(a.Chunks, b.Chunks) })
		if points[0].Chunks != points[len(points)-1].Chunks {
			best, finding := f.chooseChunks(points)
			choices = append(choices, ChunkChoice{name, best, points[0], finding})
		}
	}
	return choices
}

// chooseChunks takes the fewest chunks that are a clear gain, and that no other count clearly beats.
func (f *File) chooseChunks(points []*Point) (best *Point, finding string) {
	if f.Provenance.Backend == "cpu" {
		return nil, "the cpu backend overlaps nothing, so only a GPU can tell"
	}
	if slices.ContainsFunc(points, func(p *Point) bool { return len(p.Samples) < leastChunkSamples }) {
		return nil, fmt.Sprintf("too few samples to tell; raise -n to %d or more", leastChunkSamples)
	}
	fewest := points[0]
	for _, p := range points {
		if p.beats(fewest) && !slices.ContainsFunc(points, func(other *Point) bool { return other.beats(p) }) {
			return p, fmt.Sprintf("%.2f times as fast as chunks=%d", ratio(fewest.Median(), p.Median()), fewest.Chunks)
		}
	}
	return nil, fmt.Sprintf("no count is clearly faster than chunks=%d", fewest.Chunks)
}

func (p *Point) beats(other *Point) bool {
	_, slowest := p.usualTimes()
	fastest, _ := other.usualTimes()
	return slowest < fastest && p.Median()*leastChunkGain <= other.Median()
}

// usualTimes spans the middle half of the samples, or the median's 95% interval where few samples make that wider.
func (p *Point) usualTimes() (low, high float64) {
	sorted := p.sorted()
	n := float64(len(sorted))
	outside := int(max(0, min(n/4, n/2-0.98*math.Sqrt(n))))
	return sorted[outside], sorted[len(sorted)-1-outside]
}
