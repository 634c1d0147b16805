package result

import (
	"fmt"
	"strings"
)

// NamePoint gives the Name of a point that is about to join f.Points, or has:
//
//	bytes=1048576/type=float/op=sum/ranks=2/in-place   a plain collective
//	preset=small/tokens=128/chunks=4/ranks=2           any other recipe, by what f.Swept lists
//
// A name that an earlier point has, as when two small requests round to one size, gets "#2", "#3" and so on.
func (f *File) NamePoint(p *Point) string {
	name, repeats := f.configuration(p, p.Chunks), 0
	for i := range f.Points {
		earlier := &f.Points[i]
		if earlier == p {
			break
		}
		if rest, ok := strings.CutPrefix(earlier.Name, name); ok && (rest == "" || rest[0] == '#') {
			repeats++
		}
	}
	if repeats > 0 {
		return fmt.Sprintf("%s#%d", name, repeats+1)
	}
	return name
}

// setting is one of the things that tell a point from the others.
type setting struct{ key, value string }

// settings lists those of p, as if it had that many chunks.
func (f *File) settings(p *Point, chunks int64) []setting {
	var settings []setting
	add := func(present bool, key string, value any) {
		if present {
			settings = append(settings, setting{key, fmt.Sprint(value)})
		}
	}
	add(p.Preset != "", "preset", p.Preset)
	bySize := f.Collective != ""
	for _, swept := range f.Swept {
		value, isSize := p.Sizes[swept]
		add(isSize, swept, value)
		bySize = bySize || swept == "bytes" && !isSize
	}
	add(bySize, "bytes", p.Bytes)
	add(p.Type != "", "type", p.Type)
	add(p.Op != "" && p.Op != noOp && (f.Collective == "" || Reduces(f.Collective)), "op", p.Op)
	add(p.root() != noRoot && (f.Collective == "" || HasRoot(f.Collective)), "root", p.root())
	add(chunks != 0, "chunks", chunks)
	add(true, "ranks", p.Ranks)
	return settings
}

// configuration names p as if it had that many chunks.
func (f *File) configuration(p *Point, chunks int64) string {
	var parts []string
	for _, s := range f.settings(p, chunks) {
		parts = append(parts, s.key+"="+s.value)
	}
	if p.InPlace {
		parts = append(parts, "in-place")
	}
	return strings.Join(parts, "/")
}

// What nccl-tests prints for a collective with no reduction, and with no root.
const (
	noOp   = "none"
	noRoot = -1
)

func (p *Point) root() int {
	if p.Root == nil {
		return noRoot
	}
	return *p.Root
}
