package oracle

import (
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/cclgen/cclgen/internal/program"
)

// copies remembers a checksum of each cell of a tile that several ranks hold. A copy with the same bits as one that
// passed needs no evaluation: without that, checking an all-reduce would grow with the square of the ranks.
type copies struct {
	mutex sync.Mutex
	cells map[uint64]seenCell // by the hash of the cell's place
}

type seenCell struct {
	checksum uint64
	passed   *Report // nil if it was only screened
}

// mostCopies bounds the memory, at some 20 MiB.
const mostCopies = 1 << 16

// cellKey holds hashes of where a cell lies in which output, and of its content.
type cellKey struct{ place, checksum uint64 }

func (c *Comparison) keyOf(cell int64, raw []byte) cellKey {
	t := c.output.Type
	term, _ := c.oracle.binding.Term(t.Layout, c.Rank)
	_, box := c.cells.cell(cell).tile(t.Axes, region{})
	place := fmt.Sprint(c.output.Name, " ", term, box.Offset, box.Shape)
	return cellKey{maphash.String(hashSeed, place), maphash.Bytes(hashSeed, raw)}
}

// find returns what was found in a copy with the same bits, and whether one with other bits is known.
func (p *copies) find(key cellKey) (passed *Report, differs bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	seen, known := p.cells[key.place]
	if seen.checksum != key.checksum {
		return nil, known
	}
	return seen.passed, false
}

func (p *copies) add(key cellKey, passed *Report) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.cells == nil || len(p.cells) == mostCopies {
		p.cells = map[uint64]seenCell{}
	}
	if _, known := p.cells[key.place]; !known || passed != nil {
		p.cells[key.place] = seenCell{key.checksum, passed}
	}
}

// holders counts the ranks that hold each element of a tensor, or a term of it.
func (o *Oracle) holders(t program.Type) int {
	holders := o.binding.Ranks
	for _, split := range t.Layout.Splits {
		_, blocks := o.binding.Coordinate(0, split.Dim)
		holders /= blocks
	}
	for _, root := range t.Layout.Roots {
		_, positions := o.binding.Coordinate(0, root.Dim)
		holders /= positions
	}
	return holders
}
