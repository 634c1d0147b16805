package harness

import (
	"context"
	"slices"

	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// arguments is one rank's tensors.
type arguments struct {
	inputs, outputs []*tile
	scratch         []byte
	restores        []restore
	copiesFreely    bool // restores may take any memory that is free, to be quick
}

// restore puts back a consumed input, or one piece of it: from a copy on the device, or else from its source.
type restore struct {
	input      *tile
	piece      piece
	part, copy array
}

// planArguments lays out a rank's tiles, in place where the manifest allows. It allocates nothing.
func (j *job) planArguments(rank int) *arguments {
	a := &arguments{}
	for _, input := range j.manifest.Program.Inputs() {
		t := newTile(input.Name, input.Type, j.binding, rank)
		t.consumed = slices.Contains(j.manifest.Consumed, input.Name)
		a.inputs = append(a.inputs, t)
	}
	for _, output := range j.manifest.Program.Outputs {
		a.outputs = append(a.outputs, newTile(output.Name, output.Type, j.binding, rank))
	}
	if j.judged != nil || j.stored != nil { // every output has a buffer of its own
		return a
	}
	paired := map[*tile]bool{}
	for _, pair := range j.manifest.PlaceViews(j.binding, rank) {
		input, output := a.inputs[pair.Input], a.outputs[pair.Output]
		if paired[input] || paired[output] {
			continue
		}
		paired[input], paired[output] = true, true
		if pair.InputInside {
			input.host, input.offset = output, pair.Offset
		} else {
			output.host, output.offset, input.consumed = input, pair.Offset, true
		}
	}
	return a
}

func (a *arguments) tiles() []*tile { return slices.Concat(a.inputs, a.outputs) }

// bytes is the device memory of the tiles. It is a float because sizes that do not fit may overflow.
func (a *arguments) bytes() (total float64) {
	for _, t := range a.tiles() {
		if t.host == nil {
			total += float64(t.bytes(t.box.Len()))
		}
	}
	return total
}

// load allocates the tiles, poisons the outputs and fills the inputs.
func (a *arguments) load(ctx context.Context, rank *cclgenrt.Rank) (err error) {
	a.scratch = make([]byte, int(min(pieceBytes, a.bytes())))
	for _, t := range a.tiles() {
		if t.host == nil {
			if t.array, err = allocators[t.typ.DType](rank, t.box.Len()); err != nil {
				return err
			}
		}
	}
	for _, t := range a.tiles() {
		if t.host != nil {
			if t.array, err = t.host.array.view(t.offset, t.box.Len()); err != nil {
				return err
			}
		}
	}
	return a.fill(ctx)
}

// fill poisons the outputs, and brings the inputs from their sources, except those that are there already.
func (a *arguments) fill(ctx context.Context, present ...*tile) error {
	for _, output := range a.outputs {
		output.prints = nil
		if output.host == nil {
			if err := output.poison(ctx, a.scratch); err != nil {
				return err
			}
		}
	}
	for _, input := range a.inputs {
		if slices.Contains(present, input) {
			continue
		}
		input.prints = nil
		if err := input.load(ctx, a.scratch); err != nil {
			return err
		}
	}
	return nil
}

// planRestores looks at what the first call did to the consumed inputs. A small input is restored
// whole, as a caller would write it anew. Of a large one only the pieces that changed are, since
// the same input changes the same pieces again. Copies on the device take at most a quarter as
// much as the tiles, or 1 MiB. With whole, large inputs too are restored whole.
func (a *arguments) planRestores(ctx context.Context, rank *cclgenrt.Rank, whole bool) error {
	available, err := rank.AvailableMemory()
	if err != nil {
		return err
	}
	budget := available / int64(2*rank.Size())
	if !a.copiesFreely {
		budget = min(budget, max(1<<20, int64(a.bytes())/4))
	}
	for _, input := range a.inputs {
		if !input.consumed {
			continue
		}
		var pieces []piece
		switch length := input.box.Len(); {
		case length == 0:
		case input.bytes(length) <= budget:
			pieces = []piece{{0, length}}
		case whole:
			err = input.eachPiece(ctx, a.scratch, func(_ int, p piece, _ []byte) error {
				pieces = append(pieces, p)
				return nil
			})
		default:
			pieces, err = input.changes(ctx, a.scratch)
		}
		if err != nil {
			return err
		}
		for _, p := range pieces {
			r := restore{input: input, piece: p}
			if input.bytes(p.n) <= budget {
				budget -= input.bytes(p.n)
				if err := r.keepCopy(rank, a.scratch); err != nil {
					return err
				}
			}
			a.restores = append(a.restores, r)
		}
	}
	return nil
}

func (r *restore) keepCopy(rank *cclgenrt.Rank, scratch []byte) (err error) {
	if r.part, err = r.input.array.view(r.piece.first, r.piece.n); err != nil {
		return err
	}
	if r.copy, err = allocators[r.input.typ.DType](rank, r.piece.n); err != nil {
		return err
	}
	if err := r.reload(scratch); err != nil {
		return err
	}
	return r.copy.copyFrom(r.part)
}

func (r *restore) reload(scratch []byte) error {
	step := pieceBytes / r.input.bytes(1)
	for first, end := r.piece.first, r.piece.first+r.piece.n; first < end; first += step {
		p := piece{first, min(step, end-first)}
		if err := r.input.loadPiece(p, scratch[:r.input.bytes(p.n)]); err != nil {
			return err
		}
	}
	return nil
}

// restore undoes a call's changes to the consumed inputs.
func (a *arguments) restore() (err error) {
	for i := 0; i < len(a.restores) && err == nil; i++ {
		if r := &a.restores[i]; r.copy != nil {
			err = r.part.copyFrom(r.copy)
		} else {
			err = r.reload(a.scratch)
		}
	}
	return err
}
