package gpu

import (
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// loop runs over adjacent axes with one counter.
type loop struct {
	axes []*ir.Axis

	// home is the scope in which the counter has a value, and define prints that value on first use.
	home    *scope
	define  func() string
	counter string
}

func (l *loop) name() string {
	names := []string{"i"}
	for _, axis := range l.axes {
		names = append(names, axis.Name)
	}
	return strings.Join(names, "_")
}

// position returns the loop's counter.
func (l *loop) position() string {
	if l.counter == "" {
		l.counter = l.home.let("const int64_t", l.name(), l.define())
	}
	return l.counter
}

// collapse groups axes into loops. Neighbours share one if every access of the kernel steps through
// them as one, which makes the innermost loop long and saves divisions.
func (k *kernel) collapse(axes []*ir.Axis) []*loop {
	var loops []*loop
	for i, axis := range axes {
		if i == 0 || !k.joinable(axes[i-1], axis) {
			loops = append(loops, &loop{})
		}
		last := loops[len(loops)-1]
		last.axes = append(last.axes, axis)
		k.loopOf[axis] = last
	}
	return loops
}

func (k *kernel) joinable(outer, inner *ir.Axis) bool {
	if k.counted[outer] || k.counted[inner] || k.norm != nil && inner == k.norm.Channels {
		return false
	}
	for _, access := range k.accesses {
		i, j := slices.Index(access.At, ir.Coord{Axis: outer}), slices.Index(access.At, ir.Coord{Axis: inner})
		if (i >= 0 || j >= 0) && (i < 0 || j != i+1 || access.Buffer.Dims[j] != inner) {
			return false
		}
	}
	return true
}

// length returns the number of positions in loops.
func (k *kernel) length(loops ...*loop) string { return k.lengthWith(k.extent, loops) }

func (k *kernel) lengthWith(extent func(*ir.Axis) string, loops []*loop) string {
	var factors []string
	for _, l := range loops {
		for _, axis := range l.axes {
			if k.ranged(axis) {
				factors = append(factors, "channels.size")
			} else {
				factors = append(factors, extent(axis))
			}
		}
	}
	return product(factors...)
}

// ranged reports whether the kernel visits only the current group's part of axis.
func (k *kernel) ranged(axis *ir.Axis) bool { return k.norm != nil && axis == k.norm.Channels }

// origin returns the first position of a loop.
func (k *kernel) origin(l *loop) string {
	if len(l.axes) == 0 || !k.ranged(l.axes[0]) {
		return "0"
	}
	return product("channels.begin", k.length(&loop{axes: l.axes[1:]}))
}

// unflatten derives the counters of loops from one that runs over all of them.
func (k *kernel) unflatten(loops []*loop, flat string, home *scope) {
	for i, l := range loops {
		l.home = home
		l.define = func() string {
			text := flat
			if inner := k.length(loops[i+1:]...); inner != "1" {
				text += " / " + grouped(inner)
			}
			if i > 0 {
				text += " % " + grouped(k.length(l))
			}
			return sum(k.origin(l), text)
		}
	}
}

// flatName names a counter over all of loops. A lone loop that starts at 0 uses it as its own.
func (k *kernel) flatName(loops []*loop, generic string) string {
	if len(loops) != 1 || k.origin(loops[0]) != "0" {
		return k.names.Claim(generic)
	}
	loops[0].counter = k.names.Claim(loops[0].name())
	return loops[0].counter
}
