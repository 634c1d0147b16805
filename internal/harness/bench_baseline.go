package harness

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/program"
	cclgenrt "github.com/cclgen/cclgen/runtime"
	resultfile "github.com/cclgen/cclgen/runtime/result"
)

// baseline is what --baseline times in turns with a point.
type baseline struct {
	cclgenrt.Bare
	owned []cclgenrt.Tensor
}

func (b *baseline) free() error {
	if b == nil {
		return nil
	}
	return cclgenrt.Free(b.owned...)
}

func (t *trial) setUpBaseline(ctx context.Context) error {
	switch {
	case !t.bench.flags.Baseline:
		return nil
	case t.bench.isPlain():
		return t.setUpBareCalls(ctx)
	}
	t.baseline = &baseline{}
	for range 2 {
		buffer, err := cclgenrt.Alloc[uint8](t.rank, largestTiles(t.manifest.Program, t.binding))
		if err != nil {
			return fmt.Errorf("--baseline: %w", err)
		}
		t.baseline.owned = append(t.baseline.owned, buffer)
	}
	t.baseline.To, t.baseline.From = t.baseline.owned[0], t.baseline.owned[1]
	// Memory that nothing has written may be one page of zeros, which is quicker to read.
	_, err := t.timeBare(ctx, cclgenrt.Bare{To: t.baseline.From, From: t.baseline.To}, 1)
	return err
}

// setUpBareCalls verifies them too, since calls that do something else would be no baseline.
func (t *trial) setUpBareCalls(ctx context.Context) error {
	w, p, variant := t.workers[0], t.manifest.Program, t.point.variant
	if err := checkBareCalls(p, t.binding, variant.Collective); err != nil {
		return exitError{exit.BadInput, fmt.Errorf("--baseline: %w", err)}
	}
	t.baseline = &baseline{Bare: cclgenrt.Bare{Collective: variant.Collective, Op: variant.Op, From: w.tensors[0], To: w.tensors[1]}}
	if root, rooted := rootOf(p); rooted {
		t.baseline.Root = int(t.binding.RootAt(root))
	}
	if t.bench.flags.Checks == 0 || resultfile.Reduces(variant.Collective) && variant.mayReduceOtherwise(p.Values[1]) {
		return nil
	}
	if err := w.arguments.Fill(ctx); err != nil {
		return err
	}
	if _, err := t.timeBare(ctx, t.baseline.Bare, 1); err != nil || len(t.result.Failures) > 0 {
		return err
	}
	err := w.verify(ctx)
	for i := range t.result.Failures {
		t.result.Failures[i].Message = "the bare calls of --baseline: " + t.result.Failures[i].Message
	}
	return err
}

// mayReduceOtherwise is true where the vendor rounds at every hop, drops NaN or lets the sum of an average
// wrap, which a recipe need not allow.
func (v Variant) mayReduceOtherwise(step program.Value) bool {
	return v.Type == "half" || v.Type == "bfloat16" || v.Op == "max" || v.Op == "min" ||
		v.Op == "avg" && step.WireDType() != step.Natural
}

// checkBareCalls gives every rank the same answer.
func checkBareCalls(p *program.Program, binding *program.Binding, collective string) error {
	in := p.Inputs()[0].Type
	if resultfile.Reduces(collective) && in.DType.IsFP8() {
		return errors.New("8-bit floats have no bare reduction to compare with; choose another -d, or drop the flag")
	}
	for _, axis := range in.Axes[:len(in.Axes)-1] {
		if binding.Sizes[axis] != int64(binding.Ranks) {
			return fmt.Errorf("the bare calls need %s to be the rank count; leave that size alone, or drop the flag", axis)
		}
	}
	for _, starts := range binding.Blocks {
		for i, start := range starts {
			if start != int64(i)*starts[1] {
				return errors.New("the bare calls need equal blocks; set the size with -b and -e, or drop the flag")
			}
		}
	}
	return nil
}

func (t *trial) sampleBaseline(ctx context.Context, counts bool) error {
	if t.baseline == nil {
		return nil
	}
	took, err := t.timeBare(ctx, t.baseline.Bare, t.bench.flags.Aggregated)
	if counts {
		t.result.BaselineTimes = append(t.result.BaselineTimes, took)
	}
	return err
}

func (t *trial) timeBare(ctx context.Context, bare cclgenrt.Bare, calls int) (time.Duration, error) {
	return t.timeFromRest(ctx, calls, t.bench.flags.Flush, func() (time.Duration, error) {
		return t.rank.TimeBare(ctx, calls, t.bench.flags.Blocking, bare)
	})
}
