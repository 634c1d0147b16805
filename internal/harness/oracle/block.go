package oracle

import (
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/cclgen/cclgen/internal/program"
)

// maxBlock bounds the elements that most ops compute at once, so that they stay in the processor's cache.
const maxBlock = 1 << 13

// block holds a value's elements over a region, row-major over its axes, in floats or in ints as
// its dtype says. A function that is handed a block may overwrite or release it.
type block struct {
	dtype  program.DType
	axes   []string
	floats []span
	ints   []intSpan
	drifts []drift // if errors are followed and an element is open; only those of open elements mean anything
	shared bool    // it belongs to the cache: read only
}

const (
	spanBytes  = int64(unsafe.Sizeof(span{}))
	driftBytes = int64(unsafe.Sizeof(drift{}))
)

// newBlock returns a block of n elements that are not yet set.
func newBlock(dtype program.DType, axes []string, n int) block {
	if dtype.IsFloat() {
		return block{dtype: dtype, axes: axes, floats: spanPool.get(n)}
	}
	return block{dtype: dtype, axes: axes, ints: intSpanPool.get(n)}
}

func (b block) len() int { return len(b.floats) + len(b.ints) }

func (b block) bytes() int64 {
	return int64(cap(b.floats)+cap(b.ints))*spanBytes + int64(cap(b.drifts))*driftBytes
}

// track makes room for drifts.
func (b *block) track() {
	if b.drifts == nil {
		b.drifts = driftPool.get(b.len())
	}
}

// withoutDrifts returns a view of the spans, which is not to be released.
func (b block) withoutDrifts() block {
	b.drifts, b.shared = nil, true
	return b
}

// zeroBlock returns a block of n zeros.
func zeroBlock(dtype program.DType, axes []string, n int) block {
	b := newBlock(dtype, axes, n)
	clear(b.floats)
	clear(b.ints)
	return b
}

// part returns a view of n elements from an offset on, which is not to be released.
func (b block) part(offset, n int) block {
	if b.dtype.IsFloat() {
		b.floats = b.floats[offset:][:n]
	} else {
		b.ints = b.ints[offset:][:n]
	}
	if b.drifts != nil {
		b.drifts = b.drifts[offset:][:n]
	}
	b.shared = true
	return b
}

// renamed returns b with each axis from[i] called into[i].
func (b block) renamed(from, into []string) block {
	b.axes = slices.Clone(b.axes)
	for i, axis := range b.axes {
		if at := slices.Index(from, axis); at >= 0 {
			b.axes[i] = into[at]
		}
	}
	return b
}

// release hands the block's memory back for reuse.
func (b block) release() {
	if !b.shared {
		spanPool.put(b.floats)
		intSpanPool.put(b.ints)
		driftPool.put(b.drifts)
	}
}

// writable returns b, or a copy if b is shared.
func (b block) writable() block {
	if !b.shared {
		return b
	}
	own := newBlock(b.dtype, b.axes, b.len())
	own.place(0, b)
	return own
}

// arrange transposes and broadcasts a block that covers r to other axes.
func (b block) arrange(r region, axes []string) block {
	if slices.Equal(b.axes, axes) {
		return b
	}
	isThin := func(axis string) bool { return r.along(axis).n == 1 }
	if slices.Equal(slices.DeleteFunc(slices.Clone(b.axes), isThin), slices.DeleteFunc(slices.Clone(axes), isThin)) {
		b.axes = axes
		return b
	}
	return b.gather(axes, r.places(axes, r.layout(b.axes)))
}

// gather returns the elements at the places, which it releases.
func (b block) gather(axes []string, places []int32) block {
	result := newBlock(b.dtype, axes, len(places))
	for i := range result.floats {
		result.floats[i] = b.floats[places[i]]
	}
	for i := range result.ints {
		result.ints[i] = b.ints[places[i]]
	}
	if b.drifts != nil {
		result.track()
		for i, place := range places {
			result.drifts[i] = b.drifts[place]
		}
	}
	b.release()
	placePool.put(places)
	return result
}

// place stores part's elements from an offset on, and releases it.
func (b *block) place(offset int, part block) {
	if b.dtype.IsFloat() {
		copy(b.floats[offset:], part.floats)
	} else {
		copy(b.ints[offset:], part.ints)
	}
	if part.drifts != nil {
		b.track()
		copy(b.drifts[offset:], part.drifts)
	}
	part.release()
}

// copyBox copies the elements of a box from a block that covers one region to b, which covers another.
func (b *block) copyBox(covered region, from block, source, box region) {
	outer, run := b.axes, int64(1)
	for whole := true; whole && len(outer) > 0; {
		axis := outer[len(outer)-1]
		n := box.along(axis).n
		outer, run = outer[:len(outer)-1], run*n
		whole = n == covered.along(axis).n && n == source.along(axis).n
	}
	inner := b.axes[len(outer):]
	to, at := covered.offset(b.axes, inner, box), source.offset(b.axes, inner, box)
	targets, origins := box.places(outer, covered.layout(b.axes)), box.places(outer, source.layout(b.axes))
	for i, target := range targets {
		b.place(to+int(target), from.part(at+int(origins[i]), int(run)))
	}
	placePool.put(targets)
	placePool.put(origins)
}

// pool recycles slices by size class. Fresh memory for every block would cost more than the
// arithmetic on it.
type pool[T any] [64]sync.Pool

var (
	spanPool    pool[span]
	intSpanPool pool[intSpan]
	driftPool   pool[drift]
	placePool   pool[int32]
	realPool    pool[float64]
	bytePool    pool[byte]
	tallyPool   pool[tally]
)

// get returns n elements with whatever they last held.
func (p *pool[T]) get(n int) []T {
	class := bits.Len(uint(max(n, 1) - 1))
	if s, ok := p[class].Get().(*[]T); ok {
		return (*s)[:n]
	}
	return make([]T, n, 1<<class)
}

func (p *pool[T]) put(s []T) {
	if cap(s) > 0 {
		p[bits.Len(uint(cap(s)))-1].Put(&s)
	}
}

func fillWith[T any](s []T, v T) []T {
	for i := range s {
		s[i] = v
	}
	return s
}
