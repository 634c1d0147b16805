package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cclgen/cclgen/internal/base/exit"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// An abort cannot reach a rank that is computing, so the verdict waits only this long for it.
const abandonAfter = 1500 * time.Millisecond

// supervise makes a run, and returns each rank's result.
func (j *job) supervise(ctx context.Context) ([]result, error) {
	var results []result
	err := j.watch(ctx, func(ctx context.Context, rank *cclgenrt.Rank, dog *watchdog) error {
		all, err := (&crew{job: j, rank: rank, watchdog: dog}).run(ctx)
		if rank.Index() == 0 || j.peers != nil {
			results = all
		}
		return err
	})
	if err != nil { // a rank that was given up on may still be running
		return nil, err
	}
	return results, nil
}

// watch runs body on the ranks, and bounds the calls that it times with the watchdog.
func (j *job) watch(ctx context.Context, body func(context.Context, *cclgenrt.Rank, *watchdog) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	j.makeRoomForRanks()
	dog := newWatchdog(j.binding.Ranks, j.options.Timeout)
	if j.peers == nil { // a job bounds its own wait for the other processes
		dog.awaitConnection()
	}
	finished := make(chan error, 1)
	go func() {
		finished <- j.start(ctx, func(ctx context.Context, rank *cclgenrt.Rank) error {
			dog.calls[rank.Index()].since.Store(0)
			context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) }) // the world's first cause
			return body(ctx, rank, dog)
		})
	}()
	ticker := time.NewTicker(min(max(j.options.Timeout/10, time.Millisecond), 100*time.Millisecond))
	defer ticker.Stop()
	ended, abandon := ctx.Done(), (<-chan time.Time)(nil)
	for {
		select {
		case err := <-finished:
			return err
		case <-ticker.C:
			if err := cmp.Or(j.judged.failure(), dog.check()); err != nil {
				cancel(err)
			}
		case <-ended:
			ended, abandon = nil, time.After(abandonAfter)
		case <-abandon:
			return j.firstFailure(context.Cause(ctx))
		}
	}
}

// makeRoomForRanks gives Go's scheduler a place for each rank of this process, and one to spare. A rank in C
// keeps its place, which the peer that it waits for may need. With none idle, the scheduler also wakes every
// few tens of microseconds to take one back, and so interrupts the calls that are timed.
func (j *job) makeRoomForRanks() {
	ranks := j.binding.Ranks
	if j.peers != nil {
		ranks = 1
	}
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) <= ranks {
		runtime.GOMAXPROCS(ranks + 1)
	}
}

// watchdog knows since when each rank has been in a call.
type watchdog struct {
	limit time.Duration
	epoch time.Time
	calls []pendingCall
}

type pendingCall struct {
	since  atomic.Int64 // nanoseconds after epoch; 0 between calls
	number atomic.Int64 // of a call, or else connecting or settingUp
	_      [48]byte     // a cache line for each rank
}

const (
	connecting = -1
	settingUp  = 0
)

func newWatchdog(ranks int, limit time.Duration) *watchdog {
	return &watchdog{limit: limit, epoch: time.Now().Add(-1), calls: make([]pendingCall, ranks)}
}

// awaitConnection counts every rank as in a call, until its body begins.
func (d *watchdog) awaitConnection() {
	for rank := range d.calls {
		d.calls[rank].number.Store(connecting)
		d.calls[rank].since.Store(int64(time.Since(d.epoch)))
	}
}

// time measures one call of a rank. A call that ends after the limit is a hang too, so that the
// verdict does not depend on when check runs.
func (d *watchdog) time(rank int, number int64, call func() error) (time.Duration, error) {
	pending := &d.calls[rank]
	pending.number.Store(number)
	start := time.Since(d.epoch)
	pending.since.Store(int64(start))
	err := call()
	took := time.Since(d.epoch) - start
	pending.since.Store(0)
	if err == nil && took > d.limit {
		err = d.hang(number, []string{strconv.Itoa(rank)})
	}
	return took, err
}

// check reports a call that has passed the limit, with the ranks that are still in it.
func (d *watchdog) check() error {
	now, late := time.Since(d.epoch), false
	var number int64
	var ranks []string
	for rank := range d.calls {
		if since := d.calls[rank].since.Load(); since != 0 {
			ranks = append(ranks, strconv.Itoa(rank))
			if now-time.Duration(since) > d.limit {
				late, number = true, d.calls[rank].number.Load()
			}
		}
	}
	if !late {
		return nil
	}
	return d.hang(number, ranks)
}

func (d *watchdog) hang(number int64, ranks []string) error {
	call, who := fmt.Sprintf("call %d", number), "rank"
	switch number {
	case connecting:
		call = "the communicator's initialisation"
	case settingUp:
		call = "the kernel's set-up"
	}
	if len(ranks) > 1 {
		who = "ranks"
	}
	text := fmt.Sprintf("%s did not finish within %v on %s %s; if it is only slow, raise --timeout",
		call, d.limit, who, strings.Join(ranks, ", "))
	return exitError{exit.Fail, hangError(text)}
}

type hangError string

func (e hangError) Error() string { return string(e) }
func (e hangError) Unwrap() error { return cclgenrt.ErrHang }
