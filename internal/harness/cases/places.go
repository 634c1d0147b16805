package cases

import (
	"slices"

	"github.com/cclgen/cclgen/internal/harness/fill"
	"github.com/cclgen/cclgen/internal/program"
)

const (
	// sparse is the period of the lines that get a special value, so that most outputs stay numbers. It is a prime,
	// to keep out of step with packs and warps.
	sparse = 5
	// mostCalls reaches each edge of 8 blocks, and one more place.
	mostCalls = 17
	anywhere  = -1
)

func share(key uint64, part float64) fill.Places {
	return func(hits []bool, first int64) {
		for i := range hits {
			hits[i] = hits[i] && float64(fill.Random(key, first+int64(i))>>11)*0x1p-53 < part
		}
	}
}

// lines sees an input as the lines that steps fold. The terms of a partial input are always within a line.
type lines struct {
	shape         []int64
	folded        []bool
	count, length int64
	period        int64   // one line in so many gets a value
	edges         []int64 // places in a line: the ends of it and of each rank's block, and anywhere
}

func (s setting) linesOf(input program.ValueID, folded []string, period int64) *lines {
	t := s.value(input).Type
	l := &lines{shape: s.binding.Shape(t), count: 1, length: 1, edges: []int64{anywhere}}
	l.folded = make([]bool, len(l.shape))
	lead := len(l.shape) - len(t.Axes)
	for i, extent := range l.shape {
		if l.folded[i] = i < lead || slices.Contains(folded, t.Axes[i-lead]); l.folded[i] {
			l.length *= extent
		} else {
			l.count *= extent
		}
	}
	for rank := range s.binding.Ranks {
		tile, first, last := s.binding.Tile(t, rank), int64(0), int64(0)
		for i, extent := range l.shape {
			if l.folded[i] {
				first, last = first*extent+tile.Offset[i], last*extent+tile.Offset[i]+tile.Shape[i]-1
			}
		}
		if tile.Len() > 0 {
			l.edges = append(l.edges, first, last)
		}
	}
	slices.Sort(l.edges)
	l.edges, l.period = slices.Compact(l.edges), max(min(period, l.count), 1)
	return l
}

// calls is how many calls of oneEach it takes to reach every edge.
func (l *lines) calls() int {
	perCall := max(l.count/l.period, 1)
	return int(min((int64(len(l.edges))+perCall-1)/perCall, mostCalls))
}

// oneEach picks one element of a line, and takes the edges in turn.
func (l *lines) oneEach(d draw) fill.Places {
	turn, phase := int64(d.key>>40)+d.call*(l.count/l.period), int64(d.key%uint64(l.period))
	return func(hits []bool, first int64) {
		l.each(hits, first, func(line int64) []int64 {
			if line%l.period != phase {
				return nil
			}
			edge := (turn + line/l.period) % int64(len(l.edges))
			if l.edges[edge] == anywhere {
				return []int64{int64(fill.Random(d.key, line) % uint64(l.length))}
			}
			return l.edges[edge : edge+1]
		})
	}
}

// allEdges picks every edge of every line.
func (l *lines) allEdges(hits []bool, first int64) {
	l.each(hits, first, func(int64) []int64 { return l.edges })
}

// each keeps the hits at the places that wanted gives for their line.
func (l *lines) each(hits []bool, first int64, wanted func(line int64) []int64) {
	inner, alongLine := int64(1), true
	if last := len(l.shape) - 1; last >= 0 {
		inner, alongLine = l.shape[last], l.folded[last]
	}
	for len(hits) > 0 {
		run := hits[:min(int64(len(hits)), inner-first%inner)]
		line, place := l.locate(first)
		places := wanted(line)
		for i := range run {
			run[i] = run[i] && slices.Contains(places, place)
			if alongLine {
				place++
			} else {
				line++
				places = wanted(line)
			}
		}
		hits, first = hits[len(run):], first+int64(len(run))
	}
}

func (l *lines) locate(index int64) (line, place int64) {
	lineStride, placeStride := int64(1), int64(1)
	for i := len(l.shape) - 1; i >= 0; i-- {
		extent := l.shape[i]
		if l.folded[i] {
			place, placeStride = place+index%extent*placeStride, placeStride*extent
		} else {
			line, lineStride = line+index%extent*lineStride, lineStride*extent
		}
		index /= extent
	}
	return line, place
}

// foldedAxes returns the axes along which one element of an input can affect the results of the others.
func (s setting) foldedAxes(input program.ValueID) (folded []string) {
	p := s.program
	reached := make([]bool, len(p.Values))
	reached[input] = true
	for id, v := range p.Values {
		if slices.ContainsFunc(v.Args, func(arg program.ValueID) bool { return reached[arg] }) {
			reached[id], folded = true, append(folded, v.Spans()...)
		}
	}
	for _, output := range p.Outputs {
		for _, axis := range s.value(input).Type.Axes {
			if reached[output.Value] && !slices.Contains(output.Type.Axes, axis) {
				folded = append(folded, axis)
			}
		}
	}
	return folded
}
