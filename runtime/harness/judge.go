package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/cclgen/cclgen/runtime/harness/options"
	"github.com/cclgen/cclgen/runtime/judge"
	"github.com/cclgen/cclgen/runtime/oracle"
)

// judged is the hand-written kernel of --kernel.
type judged struct {
	*judge.Session
	beforeTiming, afterTiming inputCase // new inputs, for two more verified calls
}

func (j *job) planJudging() (err error) {
	object := os.Getenv(options.KernelObjectVariable)
	switch {
	case j.options.Kernel == "":
		return nil
	case j.peers != nil:
		return options.ErrKernelUnderLauncher
	case object == "":
		return errors.New("--kernel: this binary compiles nothing; use `cclgen run RECIPE --kernel FILE`")
	}
	k := &judged{}
	if k.beforeTiming, err = j.newCase(nil, j.options.Seed+1, oracle.Repeated); err != nil {
		return err
	}
	if k.afterTiming, err = j.newCase(nil, j.options.Seed+2, oracle.Repeated); err != nil {
		return err
	}
	if k.Session, err = judge.Open(object, j.manifest, j.binding, j.progress); err != nil {
		return fmt.Errorf("--kernel %s: %w", j.options.Kernel, err)
	}
	j.judged = k
	k.WorkspaceBytes = j.workspaceBytes()
	return nil
}

// workspaceBytes is the same on every rank, so that all of them take the same way through a kernel.
func (j *job) workspaceBytes() int64 {
	if j.options.Workspace != nil {
		return *j.options.Workspace
	}
	const least, most, alignment = 1 << 20, 256 << 20, 256
	bytes := float64(least)
	for rank := range j.binding.Ranks {
		bytes = max(bytes, 2*j.planArguments(rank).bytes())
	}
	return (int64(min(bytes, most)) + alignment - 1) / alignment * alignment
}

func (k *judged) failure() error {
	if k != nil {
		if failure := k.Failure(); failure != nil {
			return failure
		}
	}
	return nil
}

func (k *judged) close() {
	if k != nil {
		k.Close()
	}
}

// judgeLaterCalls follows a first call that was right. The timed calls have that call's inputs.
func (c *crew) judgeLaterCalls(ctx context.Context) ([]result, error) {
	if all, failed, err := c.verifyCall(ctx, c.judged.beforeTiming); failed {
		return all, err
	}
	if err := c.workers[0].take(ctx, c.cases[0]); err != nil {
		return nil, err
	}
	if err := c.measureBoth(ctx); err != nil {
		return nil, err
	}
	if all, failed, err := c.verifyCall(ctx, c.judged.afterTiming); failed {
		return all, err
	}
	if err := c.tearDown(ctx); err != nil {
		return nil, err
	}
	return gather(ctx, c.rank, c.result)
}

// verifyCall makes a call with other inputs, into poisoned outputs.
func (c *crew) verifyCall(ctx context.Context, inputs inputCase) (all []result, failed bool, err error) {
	c.announce("verifying a call with new inputs")
	w := c.workers[0]
	if err = w.take(ctx, inputs); err == nil {
		err = c.call(ctx)
	}
	if err == nil {
		err = w.verify(ctx)
	}
	if err != nil {
		return nil, true, err
	}
	all, failed, err = c.standings(ctx)
	if i := slices.IndexFunc(all, func(r result) bool { return r.Wrong > 0 && len(r.Failures) > 0 }); i >= 0 {
		all[i].Failures[0].Message += "; the first call was right and this one has new inputs, " +
			"so look for a cached answer or stale state"
	}
	return all, failed, err
}

// take loads other inputs into the same buffers, and poisons the outputs.
func (w *worker) take(ctx context.Context, inputs inputCase) error {
	w.oracle().Forget() // every rank is done with it
	w.inputCase = inputs
	for id, input := range w.arguments.inputs {
		input.source = inputs.globals[id]
	}
	if w.judged != nil {
		if err := w.judged.Poison(w.rank); err != nil {
			return err
		}
	}
	return w.arguments.fill(ctx)
}

// measureBoth is measure, with a call of the generated kernel before each of the judged one's.
func (c *crew) measureBoth(ctx context.Context) (err error) {
	if c.options.Check {
		return c.measure(ctx)
	}
	w := c.workers[0]
	c.judged.StopPoisoning(c.rank)
	_, err = c.watchdog.time(c.rank.Index(), settingUp, func() (err error) {
		if c.reference, err = c.definition.NewWithBlocks(ctx, c.rank, c.sizes, c.options.Blocks); err != nil {
			return err
		}
		return c.reference.Run(ctx, w.paramValues, w.tensors...) // its own first call
	})
	if err == nil {
		err = c.measure(ctx)
	}
	if err != nil {
		return err
	}
	return c.reference.Close()
}

// timeReference times one call of the generated kernel, on the same buffers.
func (c *crew) timeReference(ctx context.Context) error {
	if c.reference == nil {
		return nil
	}
	if err := c.prepareCall(ctx); err != nil {
		return err
	}
	if err := c.rank.Barrier(ctx); err != nil { // as in call
		return err
	}
	w := c.workers[0]
	took, err := c.watchdog.time(c.rank.Index(), c.calls+1, func() error {
		return c.reference.Run(ctx, w.paramValues, w.tensors...)
	})
	c.result.ReferenceTimes = append(c.result.ReferenceTimes, took)
	return err
}
