package harness

import (
	"context"
	"slices"
	"time"

	"github.com/cclgen/cclgen/internal/harness/oracle"
	"github.com/cclgen/cclgen/internal/harness/tensors"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// peerOutputs returns the generated kernel's outputs for the inputs of a judged kernel's call, if some rank has
// compared only a sample. All ranks call it together. It gives none where they do not fit, and under --check,
// whose rules would take the second kernel for the first one's doing.
func (w *worker) peerOutputs(ctx context.Context, comparisons []*oracle.Comparison) ([]*tensors.Tile, error) {
	if w.judged == nil || w.options.Check {
		return nil, nil
	}
	available, err := w.rank.AvailableMemory()
	if err != nil {
		return nil, err
	}
	type vote struct{ Wanted, Against bool }
	all, err := gather(ctx, w.rank, vote{
		Wanted: slices.ContainsFunc(comparisons, func(c *oracle.Comparison) bool { return c.Compared < c.Total }),
		Against: slices.ContainsFunc(comparisons, func(c *oracle.Comparison) bool { return c.Wrong > 0 }) ||
			w.peer == nil && w.arguments.Bytes() > float64(available)/float64(w.rank.Size()),
	})
	if err != nil || slices.ContainsFunc(all, func(v vote) bool { return v.Against }) ||
		!slices.ContainsFunc(all, func(v vote) bool { return v.Wanted }) {
		return nil, err
	}
	if w.peer == nil {
		w.peer = &tensors.Arguments{Outputs: w.planArguments(w.rank.Index()).Outputs}
		if err := w.peer.Load(ctx, w.rank); err != nil {
			return nil, err
		}
	}
	return w.peer.Outputs, w.runPeer(ctx)
}

func (w *worker) runPeer(ctx context.Context) error {
	buffers := slices.Clone(w.tensors[:len(w.arguments.Inputs)])
	for _, output := range w.peer.Outputs {
		buffers = append(buffers, output.Tensor())
	}
	for _, input := range w.arguments.Inputs {
		if input.Consumed {
			if err := input.Load(ctx); err != nil {
				return err
			}
		}
	}
	if err := w.rank.Barrier(ctx); err != nil {
		return err
	}
	_, err := w.runReference(ctx, w.calls, buffers)
	return err
}

// runReference times a call of the generated kernel beside a judged one. The first call also makes it.
func (w *worker) runReference(ctx context.Context, call int64, buffers []cclgenrt.Tensor) (time.Duration, error) {
	return w.watchdog.time(w.rank.Index(), call, func() (err error) {
		if w.reference == nil {
			if w.reference, err = w.definition.NewWithBlocks(ctx, w.rank, w.sizes, w.options.Blocks); err != nil {
				return err
			}
		}
		return w.reference.Run(ctx, w.paramValues, buffers...)
	})
}
