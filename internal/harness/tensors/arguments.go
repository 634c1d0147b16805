// Package tensors holds a rank's inputs and outputs on the device: it loads, poisons, watches and restores them.
package tensors

import (
	"context"
	"slices"

	"github.com/cclgen/cclgen/internal/program"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// Arguments is one rank's tensors.
type Arguments struct {
	Inputs, Outputs []*Tile
	restores        []restore
	CopiesFreely    bool // restores may take any memory that is free, to be quick
}

// restore puts back a consumed input, or one piece of it: from a copy on the device, or else from its source.
type restore struct {
	input      *Tile
	piece      Piece
	part, copy array
}

// Plan lays out a rank's tiles, and with inPlace joins those that the manifest lets share memory. It allocates nothing.
func Plan(m *program.Manifest, b *program.Binding, rank int, inPlace bool) *Arguments {
	a := &Arguments{}
	for _, input := range m.Program.Inputs() {
		t := NewTile(input.Name, input.Type, b, rank)
		t.Consumed = slices.Contains(m.Consumed, input.Name)
		a.Inputs = append(a.Inputs, t)
	}
	for _, output := range m.Program.Outputs {
		a.Outputs = append(a.Outputs, NewTile(output.Name, output.Type, b, rank))
	}
	if !inPlace {
		return a
	}
	paired := map[*Tile]bool{}
	for _, pair := range m.PlaceViews(b, rank) {
		input, output := a.Inputs[pair.Input], a.Outputs[pair.Output]
		if paired[input] || paired[output] {
			continue
		}
		paired[input], paired[output] = true, true
		if pair.InputInside {
			input.host, input.offset = output, pair.Offset
		} else {
			output.host, output.offset, input.Consumed = input, pair.Offset, true
		}
	}
	return a
}

// Tiles lists the inputs and then the outputs.
func (a *Arguments) Tiles() []*Tile { return slices.Concat(a.Inputs, a.Outputs) }

// Bytes is the device memory of the tiles. It is a float because sizes that do not fit may overflow.
func (a *Arguments) Bytes() (total float64) {
	for _, t := range a.Tiles() {
		if t.host == nil {
			total += float64(t.bytes(t.Box.Len()))
		}
	}
	return total
}

// Load allocates the tiles, poisons the outputs and fills the inputs.
func (a *Arguments) Load(ctx context.Context, rank *cclgenrt.Rank) (err error) {
	scratch := make([]byte, int(min(pieceBytes, a.Bytes())))
	for _, t := range a.Tiles() {
		if t.scratch = scratch; t.host == nil {
			if t.array, err = allocators[t.typ.DType](rank, t.Box.Len()); err != nil {
				return err
			}
		}
	}
	for _, t := range a.Tiles() {
		if t.host != nil {
			if t.array, err = t.host.array.view(t.offset, t.Box.Len()); err != nil {
				return err
			}
		}
	}
	return a.Fill(ctx)
}

// Fill poisons the outputs, and brings the inputs from their sources, except those that are there already.
func (a *Arguments) Fill(ctx context.Context, present ...*Tile) error {
	for _, output := range a.Outputs {
		output.prints = nil
		if output.host == nil {
			if err := output.poison(ctx); err != nil {
				return err
			}
		}
	}
	for _, input := range a.Inputs {
		if slices.Contains(present, input) {
			continue
		}
		if err := input.Load(ctx); err != nil {
			return err
		}
	}
	return nil
}

// PlanRestores looks at what the first call did to the consumed inputs. A small input is restored
// whole, as a caller would write it anew. Of a large one only the pieces that changed are, since
// the same input changes the same pieces again. Copies on the device take at most a quarter as
// much as the tiles, or 1 MiB. With whole, large inputs too are restored whole.
func (a *Arguments) PlanRestores(ctx context.Context, rank *cclgenrt.Rank, whole bool) error {
	available, err := rank.AvailableMemory()
	if err != nil {
		return err
	}
	budget := available / int64(2*rank.Size())
	if !a.CopiesFreely {
		budget = min(budget, max(1<<20, int64(a.Bytes())/4))
	}
	for _, input := range a.Inputs {
		if !input.Consumed {
			continue
		}
		var pieces []Piece
		switch length := input.Box.Len(); {
		case length == 0:
		case input.bytes(length) <= budget:
			pieces = []Piece{{0, length}}
		case whole:
			err = input.EachPiece(ctx, func(_ int, p Piece, _ []byte) error {
				pieces = append(pieces, p)
				return nil
			})
		default:
			pieces, err = input.Changes(ctx)
		}
		if err != nil {
			return err
		}
		for _, p := range pieces {
			r := restore{input: input, piece: p}
			if input.bytes(p.N) <= budget {
				budget -= input.bytes(p.N)
				if err := r.keepCopy(rank); err != nil {
					return err
				}
			}
			a.restores = append(a.restores, r)
		}
	}
	return nil
}

func (r *restore) keepCopy(rank *cclgenrt.Rank) (err error) {
	if r.part, err = r.input.array.view(r.piece.First, r.piece.N); err != nil {
		return err
	}
	if r.copy, err = allocators[r.input.typ.DType](rank, r.piece.N); err != nil {
		return err
	}
	if err := r.reload(); err != nil {
		return err
	}
	return r.copy.copyFrom(r.part)
}

func (r *restore) reload() error {
	step := r.input.PieceLen()
	for first, end := r.piece.First, r.piece.First+r.piece.N; first < end; first += step {
		p := Piece{first, min(step, end-first)}
		if err := r.input.loadPiece(p, r.input.scratch[:r.input.bytes(p.N)]); err != nil {
			return err
		}
	}
	return nil
}

// Restore undoes a call's changes to the consumed inputs.
func (a *Arguments) Restore() (err error) {
	for i := 0; i < len(a.restores) && err == nil; i++ {
		if r := &a.restores[i]; r.copy != nil {
			err = r.part.copyFrom(r.copy)
		} else {
			err = r.reload()
		}
	}
	return err
}

// Free releases the tiles, and the copies that restore them.
func (a *Arguments) Free() error {
	var owned []cclgenrt.Tensor
	for _, t := range a.Tiles() {
		if t.host == nil {
			owned = append(owned, t.array.tensor())
		}
	}
	for _, r := range a.restores {
		if r.copy != nil {
			owned = append(owned, r.copy.tensor())
		}
	}
	return cclgenrt.Free(owned...)
}
