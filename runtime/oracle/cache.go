package oracle

import (
	"container/list"
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/cclgen/cclgen/runtime/program"
)

// Small blocks, such as a row's sum or a group's moments, are dear to compute and cheap to keep.
// They have a shelf of their own, so that a stream of large blocks does not push them out.
const (
	smallBlock      = 256
	smallShelfBytes = 4 << 20
	largeShelfBytes = 24 << 20
	elementBytes    = 24
	entryBytes      = 320
)

// cache keeps the most recently used blocks for all ranks, and computes each only once at a time.
type cache struct {
	mutex        sync.Mutex
	entries      map[string]*entry
	small, large shelf
}

type shelf struct {
	order list.List // of *entry, the most recent first
	room  int       // in bytes
}

type entry struct {
	key   string
	done  chan struct{}
	block block
	place *list.Element // nil while the block is being computed
}

func newCache() *cache {
	return &cache{entries: map[string]*entry{}, small: shelf{room: smallShelfBytes}, large: shelf{room: largeShelfBytes}}
}

// cacheKey names the part of r that matters to something computed for a value over the axes.
func cacheKey(kind string, id program.ValueID, t program.Type, axes []string, r region) string {
	key := binary.AppendVarint([]byte(kind), int64(id))
	for _, axis := range axes {
		key = binary.AppendVarint(binary.AppendVarint(key, r.along(axis).start), r.along(axis).n)
	}
	if isPartial(t) {
		key = binary.AppendVarint(key, int64(r.rank))
	}
	if t.Layout.Rows != nil {
		key = binary.AppendVarint(key, r.route.serial)
	}
	return string(key)
}

// get returns the shared block of a key, computing it if need be.
func (c *cache) get(ctx context.Context, key string, compute func() (block, error)) (block, error) {
	for {
		c.mutex.Lock()
		e, found := c.entries[key]
		if !found {
			e = &entry{key: key, done: make(chan struct{})}
			c.entries[key] = e
			c.mutex.Unlock()
			b, err := compute()
			return c.store(e, b, err)
		}
		if e.place != nil {
			c.shelfOf(e).order.MoveToFront(e.place)
			c.mutex.Unlock()
			return e.block, nil
		}
		c.mutex.Unlock()
		select {
		case <-e.done:
		case <-ctx.Done():
			return block{}, context.Cause(ctx)
		}
	}
}

func (c *cache) store(e *entry, b block, err error) (block, error) {
	// A pooled slice may be twice as large as its contents.
	kept := block{dtype: b.dtype, axes: b.axes, floats: slices.Clone(b.floats), ints: slices.Clone(b.ints), shared: true}
	b.release()

	c.mutex.Lock()
	defer c.mutex.Unlock()
	close(e.done)
	if err != nil {
		delete(c.entries, e.key)
		return block{}, err
	}
	e.block = kept
	s := c.shelfOf(e)
	e.place = s.order.PushFront(e)
	for s.room -= e.bytes(); s.room < 0; {
		oldest := s.order.Remove(s.order.Back()).(*entry)
		delete(c.entries, oldest.key)
		s.room += oldest.bytes()
	}
	return kept, nil
}

func (e *entry) bytes() int { return entryBytes + elementBytes*e.block.len() }

func (c *cache) shelfOf(e *entry) *shelf {
	if e.block.len() <= smallBlock {
		return &c.small
	}
	return &c.large
}
