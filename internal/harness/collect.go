package harness

import (
	"context"
	"errors"
	"fmt"

	"github.com/cclgen/cclgen/internal/base/trace"
	"github.com/cclgen/cclgen/internal/program/safetensors"
)

// collectOutputs is saveOutputs across processes. In each round, every rank sends rank 0 one piece.
func (w *worker) collectOutputs(ctx context.Context) (err error) {
	var writer *safetensors.Writer
	if w.writesFiles() {
		if writer, err = w.outputs.open(w.job); err != nil {
			return err
		}
	}
	for index, output := range w.manifest.Program.Outputs {
		senders, longest := map[int]*tile{}, int64(0)
		for rank := range w.binding.Ranks {
			if t := newTile(output.Name, output.Type, w.binding, rank); t.isFirstCopy(w.binding, rank) {
				senders[rank], longest = t, max(longest, t.box.Len())
			}
		}
		mine := w.arguments.outputs[index]
		for first := int64(0); first < longest; first += pieceBytes / mine.bytes(1) {
			var raw []byte
			if senders[w.rank.Index()] != nil {
				raw = w.arguments.scratch[:mine.bytes(mine.pieceAt(first).n)]
			}
			if len(raw) > 0 {
				if err := mine.array.ReadAt(raw, first); err != nil {
					return err
				}
			}
			if err := w.collectRound(ctx, writer, senders, first, raw); err != nil {
				return err
			}
		}
	}
	return nil
}

// pieceAt is empty past the tile's end.
func (t *tile) pieceAt(first int64) piece {
	return piece{first, max(0, min(pieceBytes/t.bytes(1), t.box.Len()-first))}
}

func (w *worker) collectRound(ctx context.Context, to *safetensors.Writer, senders map[int]*tile, first int64, raw []byte) error {
	pieces, err := w.peers.Gather(ctx, raw)
	if err == nil {
		err = w.peers.Err() // after which pieces may be missing
	}
	if err != nil {
		return err
	}
	for rank, raw := range pieces {
		if t := senders[rank]; t != nil {
			if err := t.writePiece(to, t.pieceAt(first), raw); err != nil {
				return err
			}
		}
	}
	return w.rank.Barrier(ctx) // no rank gets ahead of the file
}

// chromeTrace returns the text of the --trace file, on the process that writes it.
func (j *job) chromeTrace(ctx context.Context) (text []byte, err error) {
	record := j.trace.Load()
	switch {
	case record == nil:
		err = errors.New("a rank is still running, or the ranks were never connected")
	case j.peers == nil:
		return trace.OfRanks(*record, j.binding.Ranks)
	default:
		text, err = trace.OfRank(*record, j.peers.Rank())
	}
	if j.peers == nil {
		return nil, err
	}
	parts, gatherErr := j.peers.Gather(ctx, text)
	if err = errors.Join(err, gatherErr); err != nil || !j.writesFiles() {
		return nil, err
	}
	for rank, part := range parts {
		if len(part) == 0 {
			return nil, fmt.Errorf("rank %d did not send its part", rank)
		}
	}
	return trace.Merge(parts)
}
