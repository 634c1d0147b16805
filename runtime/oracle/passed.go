package oracle

import (
	"fmt"
	"hash/maphash"
	"sync"
)

// passedCells remembers the cells that were right, so that a copy with the same bits on another rank needs no
// evaluation. Without it, checking an all-reduce would grow with the square of the ranks.
type passedCells struct {
	mutex sync.Mutex
	keys  map[cellKey]bool
}

// mostPassedCells bounds the memory, at a few MiB.
const mostPassedCells = 1 << 16

// cellKey holds hashes of where a cell lies in which output, and of its content.
type cellKey struct{ place, content uint64 }

var cellSeed = maphash.MakeSeed()

func (c *comparison) keyOf(r region, raw []byte) cellKey {
	t := c.output.Type
	term, _ := c.binding.Term(t.Layout, r.rank)
	_, box := r.tile(t.Axes, region{})
	place := fmt.Sprint(c.output.Name, " ", term, box.Offset, box.Shape)
	return cellKey{maphash.String(cellSeed, place), maphash.Bytes(cellSeed, raw)}
}

func (p *passedCells) has(key cellKey) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.keys[key]
}

func (p *passedCells) add(key cellKey) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.keys == nil || len(p.keys) == mostPassedCells {
		p.keys = map[cellKey]bool{}
	}
	p.keys[key] = true
}
