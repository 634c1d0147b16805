package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/cclgen/cclgen/internal/harness/judge"
	"github.com/cclgen/cclgen/internal/harness/oracle"
	"github.com/cclgen/cclgen/internal/options"
)

// judged is the hand-written kernel of --kernel.
type judged struct {
	*judge.Session
	beforeTiming, afterTiming laterCall // new inputs, for two more verified calls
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
	before, errBefore := j.newCase(nil, j.options.Seed+1, oracle.Repeated)
	after, errAfter := j.newCase(nil, j.options.Seed+2, oracle.Repeated)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	k := &judged{beforeTiming: laterCall{inputs: []inputCase{before}}, afterTiming: laterCall{inputs: []inputCase{after}}}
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
		bytes = max(bytes, 2*j.planArguments(rank).Bytes())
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
	return c.finish(ctx)
}

// measureBoth is measure, with a call of the generated kernel before each of the judged one's.
func (c *crew) measureBoth(ctx context.Context) error {
	if w := c.workers[0]; !c.options.Check {
		c.judged.StopPoisoning(c.rank)
		if _, err := w.runReference(ctx, settingUp, w.tensors); err != nil { // which may be its first call
			return err
		}
	}
	return c.measure(ctx)
}

// timeReference times one call of the generated kernel, on the same buffers.
func (c *crew) timeReference(ctx context.Context) error {
	if c.judged == nil || c.options.Check {
		return nil
	}
	if err := c.prepareCall(ctx); err != nil {
		return err
	}
	if err := c.rank.Barrier(ctx); err != nil { // as in call
		return err
	}
	w := c.workers[0]
	took, err := w.runReference(ctx, c.calls+1, w.tensors)
	c.result.ReferenceTimes = append(c.result.ReferenceTimes, took)
	return err
}
