package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cclgen/cclgen/runtime/result"
)

// axis is a swept name that has numbers for values. The empty one stands for none.
type axis string

func (a axis) value(p *result.Point) (float64, bool) {
	if size, ok := p.Sizes[string(a)]; ok && a != "bytes" {
		return float64(size), true
	}
	switch a {
	case "bytes":
		return float64(p.Bytes), true
	case "ranks":
		return float64(p.Ranks), true
	case "chunks":
		return float64(p.Chunks), p.Chunks > 0
	}
	param, ok := p.Params[string(a)]
	return param, ok
}

func (a axis) format(v float64) string {
	if a == "bytes" {
		return formatBytes(v)
	}
	return strconv.FormatFloat(v, 'g', 10, 64)
}

func (a axis) String() string {
	if a == "bytes" {
		return "size"
	}
	return string(a)
}

// spread counts the values that a log axis can show. It is 0 if a point has no value.
func (a axis) spread(points []*result.Point) int {
	values := map[float64]bool{}
	for _, p := range points {
		v, ok := a.value(p)
		if !ok {
			return 0
		}
		if plottable(v) {
			values[v] = true
		}
	}
	return len(values)
}

// axis chooses bytes if they are swept, and otherwise the swept name with the most values.
func (r *run) axis() axis {
	points := r.timed()
	if slices.Contains(r.Swept, "bytes") && axis("bytes").spread(points) > 1 && r.sweepsBytes(points) {
		return "bytes"
	}
	best, most := axis(""), 1
	for _, name := range r.Swept {
		if n := axis(name).spread(points); n > most && name != "bytes" {
			best, most = axis(name), n
		}
	}
	return best
}

// sweepsBytes is false where one size only varies by its rounding to each rank count.
func (r *run) sweepsBytes(points []*result.Point) bool {
	return slices.ContainsFunc(r.split("bytes", points), func(s *series) bool { return len(s.points) > 1 })
}

// series is the points of a run that differ only along the axis.
type series struct {
	run     *run
	facets  string // its settings, placement aside
	inPlace bool
	points  []*result.Point
}

// facets names the settings of p, other than the axis, that may vary in a run.
func (r *run) facets(along axis, p *result.Point) string {
	facets := []string{p.Preset, p.Type, only(p.Op != "none", p.Op)}
	if p.Root != nil && *p.Root >= 0 {
		facets = append(facets, fmt.Sprintf("root=%d", *p.Root))
	}
	for _, name := range r.Swept {
		other := axis(name)
		if v, ok := other.value(p); ok && other != along && other != "bytes" {
			facets = append(facets, name+"="+other.format(v))
		}
	}
	return join(" ", facets...)
}

// split sorts points into series, each in the order of the axis.
func (r *run) split(along axis, points []*result.Point) []*series {
	var all []*series
	for _, p := range points {
		facets := r.facets(along, p)
		i := slices.IndexFunc(all, func(s *series) bool { return s.facets == facets && s.inPlace == p.InPlace })
		if i < 0 {
			i, all = len(all), append(all, &series{run: r, facets: facets, inPlace: p.InPlace})
		}
		all[i].points = append(all[i].points, p)
	}
	for _, s := range all {
		slices.SortStableFunc(s.points, func(a, b *result.Point) int {
			x, _ := along.value(a)
			y, _ := along.value(b)
			return cmp.Compare(x, y)
		})
	}
	return all
}

func (s *series) label(along axis) string {
	ranks := only(along != "ranks" && !strings.Contains(s.facets, "ranks="), s.run.Ranks())
	return s.run.label(s.points, s.facets, only(s.inPlace, "in place"), ranks, s.run.Source)
}

// styles numbers the series. One that is in place shares the number of its twin, and is dashed.
func styles(all []*series) []int {
	type twins struct {
		run    *run
		facets string
	}
	seen := map[twins]int{}
	numbers := make([]int, len(all))
	for i, s := range all {
		key := twins{s.run, s.facets}
		if _, ok := seen[key]; !ok {
			seen[key] = len(seen)
		}
		numbers[i] = seen[key]
	}
	return numbers
}

// batches cuts series into groups that have a colour each. Like series of different runs stay neighbours.
func batches(all []*series) [][]*series {
	order := map[string]int{}
	for _, s := range all {
		if _, ok := order[s.facets]; !ok {
			order[s.facets] = len(order)
		}
	}
	slices.SortStableFunc(all, func(a, b *series) int { return order[a.facets] - order[b.facets] })
	var groups [][]*series
	for i, style := range styles(all) {
		if style/colours == len(groups) {
			groups = append(groups, nil)
		}
		groups[style/colours] = append(groups[style/colours], all[i])
	}
	return groups
}
