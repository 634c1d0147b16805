package harness

import (
	"bytes"
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

// Tensors pass through the host in pieces of this size, so it never holds a copy of one.
const pieceBytes = 256 << 10

// tile is one rank's part of an input or output.
type tile struct {
	name   string
	typ    program.Type
	global []int64
	box    program.Tile

	host   *tile // the tile that this one lies in, if it is an in-place view
	offset int64 // within host

	source   tensor.Source // the global tensor of an input, or of a stored output
	consumed bool

	array  array
	prints []uint64 // a hash of each piece, to notice changes
}

// piece is a range of a tile's elements.
type piece struct{ first, n int64 }

var printSeed = maphash.MakeSeed()

func newTile(name string, t program.Type, b *program.Binding, rank int) *tile {
	return &tile{name: name, typ: t, global: b.Shape(t), box: b.Tile(t, rank)}
}

func (t *tile) bytes(elements int64) int64 { return elements * t.typ.DType.Bytes() }

// eachPiece lends visit a piece's worth of scratch.
func (t *tile) eachPiece(ctx context.Context, scratch []byte, visit func(index int, p piece, raw []byte) error) error {
	step, length := pieceBytes/t.bytes(1), t.box.Len()
	for index, first := 0, int64(0); first < length; index, first = index+1, first+step {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		n := min(step, length-first)
		if err := visit(index, piece{first, n}, scratch[:t.bytes(n)]); err != nil {
			return err
		}
	}
	return nil
}

// eachRun cuts a piece's raw elements into stretches that are contiguous in the global tensor.
func (t *tile) eachRun(p piece, raw []byte, visit func(raw []byte, global int64) error) error {
	run := int64(1)
	for axis := len(t.global) - 1; axis >= 0; axis-- {
		run *= t.box.Shape[axis]
		if t.box.Shape[axis] != t.global[axis] {
			break
		}
	}
	for at, end := p.first, p.first+p.n; at < end; {
		n := min(run-at%run, end-at)
		if err := visit(raw[t.bytes(at-p.first):][:t.bytes(n)], t.globalIndex(at)); err != nil {
			return err
		}
		at += n
	}
	return nil
}

func (t *tile) globalIndex(local int64) int64 {
	index, stride := int64(0), int64(1)
	for axis := len(t.global) - 1; axis >= 0; axis-- {
		index += (t.box.Offset[axis] + local%t.box.Shape[axis]) * stride
		local /= t.box.Shape[axis]
		stride *= t.global[axis]
	}
	return index
}

// loadPiece brings a piece of an input from its source to the device, through raw.
func (t *tile) loadPiece(p piece, raw []byte) error {
	if err := t.eachRun(p, raw, t.source.ReadAt); err != nil {
		return exitError{exitBadInput, fmt.Errorf("reading tensor %q: %w", t.name, err)}
	}
	return t.array.writeAt(raw, p.first)
}

func (t *tile) load(ctx context.Context, scratch []byte) error {
	return t.eachPiece(ctx, scratch, func(_ int, p piece, raw []byte) error {
		err := t.loadPiece(p, raw)
		t.prints = append(t.prints, maphash.Bytes(printSeed, raw))
		return err
	})
}

// holdsPoison takes a global index.
func (t *tile) holdsPoison(index []int64) bool {
	var local int64
	for axis, at := range index {
		local = local*t.box.Shape[axis] + at - t.box.Offset[axis]
	}
	raw := make([]byte, t.bytes(1))
	return t.array.ReadAt(raw, local) == nil && bytes.Count(raw, []byte{tensor.PoisonByte(t.typ.DType)}) == len(raw)
}

// poison makes an element that the kernel does not write stand out.
func (t *tile) poison(ctx context.Context, scratch []byte) error {
	pattern := tensor.PoisonByte(t.typ.DType)
	for i := range scratch {
		scratch[i] = pattern
	}
	return t.eachPiece(ctx, scratch, func(_ int, p piece, raw []byte) error { return t.array.writeAt(raw, p.first) })
}

// changes returns the pieces that differ from the tile's prints. The first call on a tile that has
// none records them.
func (t *tile) changes(ctx context.Context, scratch []byte) (changed []piece, err error) {
	err = t.eachPiece(ctx, scratch, func(index int, p piece, raw []byte) error {
		err := t.array.ReadAt(raw, p.first)
		if hash := maphash.Bytes(printSeed, raw); index == len(t.prints) {
			t.prints = append(t.prints, hash)
		} else if hash != t.prints[index] {
			changed = append(changed, p)
		}
		return err
	})
	return changed, err
}

// isFirstCopy reports whether rank is the lowest of those that hold this same tile.
func (t *tile) isFirstCopy(b *program.Binding, rank int) bool {
	return !t.box.Absent && !t.isReplica(b, rank)
}

// isReplica reports whether a lower rank holds this same tile, along a mesh dimension that the layout leaves out.
func (t *tile) isReplica(b *program.Binding, rank int) bool {
	used := map[string]bool{}
	for _, split := range t.typ.Layout.Splits {
		used[split.Dim] = true
	}
	for _, partial := range t.typ.Layout.Partials {
		used[partial.Dim] = true
	}
	for _, root := range t.typ.Layout.Roots {
		used[root.Dim] = true
	}
	return !t.box.Absent && slices.ContainsFunc(b.Mesh, func(dim program.MeshExtent) bool {
		position, _ := b.Coordinate(rank, dim.Name)
		return position != 0 && !used[dim.Name]
	})
}
