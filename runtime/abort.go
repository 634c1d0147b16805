package cclgenrt

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// giveUpAfter is how long a call into a vendor's library may hold up the end of a world.
const giveUpAfter = 10 * time.Second

// abort ends the ranks' communicators after a failure. All aborts go on at once, the host's too, because each
// waits for its device, where the kernels of the others spin until they are aborted themselves.
func (w *world) abort(cause error) {
	defer w.limit()()
	w.eachRank(awaitReturn)
	aborts := []func(){func() { w.eachRank((*Rank).abort) }}
	if w.host != nil && w.host.OnFailure != nil {
		aborts = append(aborts, func() { w.host.OnFailure(cause) })
	}
	together(aborts, func(abort func()) { abort() })
}

// awaitReturn gives a rank's calls time to notice the interrupt.
func awaitReturn(rank *Rank) {
	for start := time.Now(); slices.ContainsFunc(rank.family(), isBusy) && time.Since(start) < abortGrace; {
		time.Sleep(time.Millisecond)
	}
}

// abort frees the communicators of the rank and its workers, and so waits until no thread is inside one. Only
// Attach does not wait for ever, since it cannot return without its caller's thread.
func (r *Rank) abort() {
	for r.isCommunicating() && (r.world.host == nil || r.world.stuck.Err() == nil) {
		time.Sleep(time.Millisecond)
	}
	r.mutex.Lock() // keeps the workers from being freed
	defer r.mutex.Unlock()
	together(append([]*Rank{r}, r.workers...), func(member *Rank) { member.device.abort() })
}

func (r *Rank) isCommunicating() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.device.communicating() || slices.ContainsFunc(r.workers, func(w *Rank) bool { return w.device.communicating() })
}

// limit marks the world as stuck if stop is not called within giveUpAfter of the end of its context.
func (w *world) limit() (stop func()) {
	stopped := make(chan struct{})
	forget := context.AfterFunc(w.ctx, func() {
		select {
		case <-stopped:
		case <-time.After(giveUpAfter):
			w.giveUp()
		}
	})
	return func() {
		forget()
		close(stopped)
	}
}

// unlessStuck returns what run does, or else leaves it running. The cpu device always comes back.
func (w *world) unlessStuck(run func() error) error {
	if backend == "cpu" {
		return run()
	}
	_, err := unlessEnded(w.stuck, func() (any, error) { return nil, run() })
	if err == nil || w.stuck.Err() == nil {
		return err
	}
	cause := w.failure()
	if cause == nil {
		cause = contextError(w.parent)
	}
	return fmt.Errorf("%w (a call into the GPU's libraries is stuck, so the ranks keep their memory until the process "+
		"ends; with NCCL_COMM_BLOCKING=0 a communicator can be aborted at any time)", cause)
}
