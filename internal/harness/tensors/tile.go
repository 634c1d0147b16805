package tensors

import (
	"bytes"
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// Tensors pass through the host in pieces of this size, so it never holds a copy of one.
const pieceBytes = 256 << 10

// Tile is one rank's part of an input or output.
type Tile struct {
	Name   string
	typ    program.Type
	global []int64
	Box    program.Tile

	host   *Tile // the tile that this one lies in, if it is an in-place view
	offset int64 // within host

	Source   tensor.Source // the global tensor of an input, or of a stored output
	Consumed bool

	array   array
	scratch []byte   // for one piece; the tiles of a rank share it
	prints  []uint64 // a hash of each piece, to notice changes
}

// Piece is a range of a tile's elements.
type Piece struct{ First, N int64 }

var printSeed = maphash.MakeSeed()

// NewTile allocates nothing.
func NewTile(name string, t program.Type, b *program.Binding, rank int) *Tile {
	return &Tile{Name: name, typ: t, global: b.Shape(t), Box: b.Tile(t, rank)}
}

func (t *Tile) bytes(elements int64) int64 { return elements * t.typ.DType.Bytes() }

// EachPiece lends visit a piece's worth of scratch.
func (t *Tile) EachPiece(ctx context.Context, visit func(index int, p Piece, raw []byte) error) error {
	step, length := t.PieceLen(), t.Box.Len()
	for index, first := 0, int64(0); first < length; index, first = index+1, first+step {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		n := min(step, length-first)
		if err := visit(index, Piece{first, n}, t.scratch[:t.bytes(n)]); err != nil {
			return err
		}
	}
	return nil
}

// EachRun cuts a piece's raw elements into stretches that are contiguous in the global tensor.
func (t *Tile) EachRun(p Piece, raw []byte, visit func(raw []byte, global int64) error) error {
	run := int64(1)
	for axis := len(t.global) - 1; axis >= 0; axis-- {
		run *= t.Box.Shape[axis]
		if t.Box.Shape[axis] != t.global[axis] {
			break
		}
	}
	for at, end := p.First, p.First+p.N; at < end; {
		n := min(run-at%run, end-at)
		if err := visit(raw[t.bytes(at-p.First):][:t.bytes(n)], t.globalIndex(at)); err != nil {
			return err
		}
		at += n
	}
	return nil
}

func (t *Tile) globalIndex(local int64) int64 {
	index, stride := int64(0), int64(1)
	for axis := len(t.global) - 1; axis >= 0; axis-- {
		index += (t.Box.Offset[axis] + local%t.Box.Shape[axis]) * stride
		local /= t.Box.Shape[axis]
		stride *= t.global[axis]
	}
	return index
}

// sourceError ends a run as bad input does.
type sourceError struct{ error }

func (e sourceError) Unwrap() error { return e.error }
func (e sourceError) ExitCode() int { return 2 }

// loadPiece brings a piece of an input from its source to the device, through raw.
func (t *Tile) loadPiece(p Piece, raw []byte) error {
	if err := t.EachRun(p, raw, t.Source.ReadAt); err != nil {
		return sourceError{fmt.Errorf("reading tensor %q: %w", t.Name, err)}
	}
	return t.array.writeAt(raw, p.First)
}

// Load brings the whole tile from its source to the device.
func (t *Tile) Load(ctx context.Context) error {
	t.prints = nil
	return t.EachPiece(ctx, func(_ int, p Piece, raw []byte) error {
		err := t.loadPiece(p, raw)
		t.prints = append(t.prints, maphash.Bytes(printSeed, raw))
		return err
	})
}

// HoldsPoison takes a global index.
func (t *Tile) HoldsPoison(index []int64) bool {
	var local int64
	for axis, at := range index {
		local = local*t.Box.Shape[axis] + at - t.Box.Offset[axis]
	}
	raw := make([]byte, t.bytes(1))
	return t.array.ReadAt(raw, local) == nil && bytes.Count(raw, []byte{tensor.PoisonByte(t.typ.DType)}) == len(raw)
}

// poison makes an element that the kernel does not write stand out.
func (t *Tile) poison(ctx context.Context) error {
	pattern := tensor.PoisonByte(t.typ.DType)
	for i := range t.scratch {
		t.scratch[i] = pattern
	}
	return t.EachPiece(ctx, func(_ int, p Piece, raw []byte) error { return t.array.writeAt(raw, p.First) })
}

// Changes returns the pieces that differ from the tile's prints. The first call on a tile that has
// none records them.
func (t *Tile) Changes(ctx context.Context) (changed []Piece, err error) {
	err = t.EachPiece(ctx, func(index int, p Piece, raw []byte) error {
		err := t.array.ReadAt(raw, p.First)
		if hash := maphash.Bytes(printSeed, raw); index == len(t.prints) {
			t.prints = append(t.prints, hash)
		} else if hash != t.prints[index] {
			changed = append(changed, p)
		}
		return err
	})
	return changed, err
}

// IsFirstCopy reports whether rank is the lowest of those that hold this same tile.
func (t *Tile) IsFirstCopy(b *program.Binding, rank int) bool {
	return !t.Box.Absent && !t.IsReplica(b, rank)
}

// IsReplica reports whether a lower rank holds this same tile, along a mesh dimension that the layout leaves out.
func (t *Tile) IsReplica(b *program.Binding, rank int) bool {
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
	return !t.Box.Absent && slices.ContainsFunc(b.Mesh, func(dim program.MeshExtent) bool {
		position, _ := b.Coordinate(rank, dim.Name)
		return position != 0 && !used[dim.Name]
	})
}

// PieceAt is empty past the tile's end.
func (t *Tile) PieceAt(first int64) Piece {
	return Piece{first, max(0, min(t.PieceLen(), t.Box.Len()-first))}
}

// ReadPiece returns raw elements, which are good until the next use of one of the rank's tiles.
func (t *Tile) ReadPiece(p Piece) ([]byte, error) {
	if p.N == 0 {
		return nil, nil
	}
	raw := t.scratch[:t.bytes(p.N)]
	return raw, t.array.ReadAt(raw, p.First)
}

// ReadAt makes the tile on the device a tensor.Source.
func (t *Tile) ReadAt(raw []byte, first int64) error { return t.array.ReadAt(raw, first) }

// Tensor is the tile as a kernel takes it.
func (t *Tile) Tensor() cclgenrt.Tensor { return t.array.tensor() }

// IsView reports whether the tile lies in another.
func (t *Tile) IsView() bool { return t.host != nil }

// PieceLen is the number of elements in each piece but the last.
func (t *Tile) PieceLen() int64 { return pieceBytes / t.bytes(1) }
