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

// cache keeps the most recently used blocks and folds for all ranks, and computes each only once at a time.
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
	kept  any           // never changed
	size  int           // in elements of a block
	place *list.Element // nil while it is being computed
}

func newCache() *cache {
	return &cache{entries: map[string]*entry{}, small: shelf{room: smallShelfBytes}, large: shelf{room: largeShelfBytes}}
}

// cacheKey names the part of r that matters to something computed for a value over the axes.
func (o *Oracle) cacheKey(kind string, id program.ValueID, t program.Type, axes []string, r region) string {
	key := binary.AppendVarint([]byte(kind), int64(id))
	for _, axis := range axes {
		key = binary.AppendVarint(binary.AppendVarint(key, r.along(axis).start), r.along(axis).n)
	}
	term, _ := o.binding.Term(t.Layout, r.rank)
	key = binary.AppendVarint(key, term)
	if t.Layout.Rows != nil {
		key = binary.AppendVarint(key, r.route.serial)
	}
	return string(key)
}

// cachedBlock returns the shared block of a key, computing it if need be.
func (e evaluator) cachedBlock(key string, compute func() (block, error)) (block, error) {
	kept, err := e.cache.get(e.ctx, key, func() (any, int, error) {
		b, err := compute()
		defer b.release()
		// A pooled slice may be twice as large as its contents.
		return block{dtype: b.dtype, axes: b.axes, floats: slices.Clone(b.floats), ints: slices.Clone(b.ints), shared: true}, b.len(), err
	})
	if err != nil {
		return block{}, err
	}
	return kept.(block), nil
}

// get returns what is kept under a key, computing it and its size if need be.
func (c *cache) get(ctx context.Context, key string, compute func() (any, int, error)) (any, error) {
	for {
		c.mutex.Lock()
		e, found := c.entries[key]
		if !found {
			e = &entry{key: key, done: make(chan struct{})}
			c.entries[key] = e
			c.mutex.Unlock()
			kept, size, err := compute()
			c.store(e, kept, size, err)
			return kept, err
		}
		if e.place != nil {
			c.shelfOf(e).order.MoveToFront(e.place)
			c.mutex.Unlock()
			return e.kept, nil
		}
		c.mutex.Unlock()
		select {
		case <-e.done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// peek returns what is kept under a key, or nil.
func (c *cache) peek(key string) any {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	e := c.entries[key]
	if e == nil || e.place == nil {
		return nil
	}
	c.shelfOf(e).order.MoveToFront(e.place)
	return e.kept
}

func (c *cache) store(e *entry, kept any, size int, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	close(e.done)
	if err != nil {
		delete(c.entries, e.key)
		return
	}
	e.kept, e.size = kept, size
	s := c.shelfOf(e)
	e.place = s.order.PushFront(e)
	for s.room -= e.bytes(); s.room < 0; {
		oldest := s.order.Remove(s.order.Back()).(*entry)
		delete(c.entries, oldest.key)
		s.room += oldest.bytes()
	}
}

func (e *entry) bytes() int { return entryBytes + elementBytes*e.size }

func (c *cache) shelfOf(e *entry) *shelf {
	if e.size <= smallBlock {
		return &c.small
	}
	return &c.large
}
