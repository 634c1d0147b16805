package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	cclgenrt "github.com/cclgen/cclgen/runtime"
	"github.com/cclgen/cclgen/runtime/harness/options"
)

// worker is one rank's share of a job.
type worker struct {
	*job
	rank      *cclgenrt.Rank
	watchdog  *watchdog
	arguments *arguments

	kernel    *cclgenrt.Kernel
	runKernel func() error
	calls     int64
	lastTime  time.Duration
	result    result
}

// result is what one rank found.
type result struct {
	Checked, Total, Wrong int64
	Failures              []failure
	Times                 []time.Duration
}

// run returns every rank's result.
func (w *worker) run(ctx context.Context) ([]result, error) {
	if err := w.setUp(ctx); err != nil {
		return nil, err
	}
	w.announce("running the first call")
	if err := w.call(ctx); err != nil {
		return nil, err
	}
	w.announce("verifying the outputs")
	if err := w.saveOutputs(ctx); err != nil {
		return nil, err
	}
	if err := w.verify(ctx); err != nil {
		return nil, err
	}
	all, err := gather(ctx, w.rank, w.result)
	if err != nil || slices.ContainsFunc(all, func(r result) bool { return len(r.Failures) > 0 }) {
		return all, err
	}
	if err := w.measure(ctx); err != nil {
		return nil, err
	}
	w.announce("verifying the last call")
	if err := w.verifyAgain(ctx); err != nil {
		return nil, err
	}
	if err := w.kernel.Close(); err != nil {
		return nil, err
	}
	return gather(ctx, w.rank, w.result)
}

// announce shows the first rank's stage as the run's.
func (w *worker) announce(stage string) {
	if w.rank.Index() == 0 {
		w.progress.Set(stage)
	}
}

func (w *worker) setUp(ctx context.Context) error {
	if err := w.checkMemory(ctx); err != nil {
		return err
	}
	_, err := w.watchdog.time(w.rank.Index(), 0, func() (err error) {
		w.kernel, err = w.definition.New(ctx, w.rank, w.sizes)
		return err
	})
	if err != nil {
		return err
	}
	w.announce("loading the inputs")
	if err := w.arguments.load(ctx, w.rank); err != nil {
		return err
	}
	var params []float64
	for _, param := range w.manifest.Program.Params {
		params = append(params, w.params[param.Name])
	}
	var tensors []cclgenrt.Tensor
	for _, t := range w.arguments.tiles() {
		tensors = append(tensors, t.array.tensor())
	}
	w.runKernel = func() error { return w.kernel.Run(ctx, params, tensors...) }
	return nil
}

// call runs the kernel once, with all ranks starting together.
func (w *worker) call(ctx context.Context) (err error) {
	if err := w.rank.Barrier(ctx); err != nil {
		return err
	}
	w.calls++
	w.lastTime, err = w.watchdog.time(w.rank.Index(), w.calls, w.runKernel)
	return err
}

// phase is a number of calls: at least least, and up to most while its budget lasts.
type phase struct {
	least, most int
	budget      time.Duration
}

func (p phase) or(count int) phase {
	if count == options.Auto {
		return p
	}
	return phase{least: count, most: count}
}

// measure makes the warm-up calls and the timed ones.
func (w *worker) measure(ctx context.Context) (err error) {
	if err := w.arguments.planRestores(ctx, w.rank); err != nil {
		return err
	}
	warmups := phase{least: 0, most: 2, budget: 250 * time.Millisecond}
	timed := phase{least: 3, most: 20, budget: 2 * time.Second}
	if w.options.Check { // two steady calls, so that one of them follows another
		warmups, timed = phase{}, phase{least: 2, most: 2}
	}
	if _, err := w.repeat(ctx, "warming up", warmups.or(w.options.Warmup)); err != nil {
		return err
	}
	w.result.Times, err = w.repeat(ctx, "timing", timed.or(w.options.Iters))
	return err
}

func (w *worker) repeat(ctx context.Context, stage string, p phase) ([]time.Duration, error) {
	var times []time.Duration
	for start := time.Now(); len(times) < p.most; {
		if len(times) >= p.least {
			ends, err := gather(ctx, w.rank, time.Since(start)+w.lastTime)
			if err != nil || slices.Max(ends) > p.budget {
				return times, err
			}
		}
		w.announce(fmt.Sprintf("%s, call %d", stage, len(times)+1))
		if err := w.arguments.restore(); err != nil {
			return nil, err
		}
		// This barrier takes up the ranks' different waits, so that none sleeps in the call's own.
		if err := w.rank.Barrier(ctx); err != nil {
			return nil, err
		}
		if err := w.call(ctx); err != nil {
			return nil, err
		}
		times = append(times, w.lastTime)
	}
	return times, nil
}

// gather returns every rank's value.
func gather[T any](ctx context.Context, rank *cclgenrt.Rank, value T) ([]T, error) {
	message, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	messages, err := rank.Exchange(ctx, message)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(messages))
	for i := range messages {
		if err := json.Unmarshal(messages[i], &values[i]); err != nil {
			return nil, fmt.Errorf("reading the message of rank %d: %w", i, err)
		}
	}
	return values, nil
}
