package cclgenrt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cclgen/cclgen/internal/base/launch"
	"github.com/cclgen/cclgen/runtime/internal/control"
	"github.com/cclgen/cclgen/runtime/internal/mpi"
	"github.com/cclgen/cclgen/runtime/internal/rendezvous"
	"github.com/cclgen/cclgen/runtime/internal/wire"
)

const (
	defaultJobTimeout = time.Minute
	leastPatience     = time.Second
	// MPI_Finalize waits for all ranks, and one may have died since it last spoke.
	finalizeLimit = 10 * time.Second
)

// Launch says how a process finds the other ranks. The zero value suits any launcher that is detected.
type Launch struct {
	// Launcher is "mpi", "env", or empty to choose by the launcher's variables.
	Launcher string

	// Rendezvous is a folder that all ranks share. With "env" they meet there, and not at MASTER_ADDR.
	Rendezvous string

	// Timeout bounds each wait for ranks to connect, and a rank's silence. The default is a minute.
	Timeout time.Duration

	// MPIComm, if set, is a communicator of a program that has initialised MPI itself, as MPI_Comm_c2f
	// gives it. The job works on a duplicate, and never finalises MPI.
	MPIComm *int
}

// Job is this process's membership of a world of processes, one rank each. Its collective methods
// are Start, Exchange, Gather and Finish: every rank makes the same ones, one at a time. After a failure
// on any rank, Start and Exchange return that failure on all of them.
type Job struct {
	rank, size, localRank int
	launcher              string
	timeout               time.Duration
	hosts                 []string // by rank

	mpi    *mpi.World // nil with the launcher env
	member *control.Member
	side   *sideLink
	wire   wire.Wire // of the cpu backend, from the first Start on

	running  atomic.Bool
	dataPath atomic.Pointer[string]
	failing  sync.Once
	ownCause atomic.Pointer[error] // what this rank told the others

	finishing sync.Once
	code      int
	agreed    bool
}

// Launched reports whether a launcher started this process, so that it should Join and not Start.
func Launched() bool {
	_, launched := launch.RankOf(os.Getenv)
	return launched
}

// Join makes this process one rank of the processes that a launcher such as mpirun, srun or torchrun has
// started. It returns once all have joined. End the job with Close or Finish.
func Join(ctx context.Context, how Launch) (*Job, error) {
	if ctx.Err() != nil {
		return nil, contextError(ctx)
	}
	if how.Timeout < 0 {
		return nil, errorf(ErrBadInput, "Launch.Timeout is negative; give a limit, or 0 for a minute")
	}
	j := &Job{timeout: cmp.Or(how.Timeout, defaultJobTimeout)}
	link, err := j.connect(ctx, how)
	repairSignalHandlers()
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, contextError(ctx)
	case errors.Is(err, ErrBadInput):
		return nil, err
	case err != nil:
		return nil, errorf(ErrEnvironment, "%w", err)
	}
	j.side = newSideLink(link, j.rank, j.size)
	// Silence is noticed before a call's own limit passes, so that the silent rank is the one named.
	j.member = control.NewMember(j.side, j.rank, j.size, max(j.timeout/4*3, leastPatience))
	host, _ := os.Hostname() // ranks without a name count as one node
	if j.hosts, err = share(ctx, j, host); err != nil {
		_ = j.Close() // err is the cause
		return nil, err
	}
	return j, nil
}

func (j *Job) connect(ctx context.Context, how Launch) (control.Link, error) {
	if how.MPIComm != nil {
		if how.Rendezvous != "" || cmp.Or(how.Launcher, "mpi") != "mpi" {
			return nil, errorf(ErrBadInput, "Launch.MPIComm goes with the launcher mpi, and with no Rendezvous")
		}
		return j.connectMPI(ctx, func() (*mpi.World, error) { return mpi.Adopt(*how.MPIComm) })
	}
	place, err := launch.Require(os.Getenv)
	if j.launcher = how.Launcher; j.launcher == "" {
		j.launcher = "env"
		if place.MPI && how.Rendezvous == "" {
			j.launcher = "mpi"
		}
	}
	switch {
	case j.launcher != "mpi" && j.launcher != "env":
		return nil, errorf(ErrBadInput, "%q is no launcher; choose mpi or env", j.launcher)
	case j.launcher == "mpi" && how.Rendezvous != "":
		return nil, errorf(ErrBadInput, "a rendezvous folder is for the launcher env; with mpi, the ranks meet through MPI")
	case err != nil && j.launcher == "env": // MPI knows the ranks without the variables
		return nil, err
	case j.launcher == "mpi":
		link, err := j.connectMPI(ctx, func() (*mpi.World, error) { return mpi.Init(os.Getenv) })
		if err == nil && place.Size > 0 && place.Size != j.size {
			_ = link.Close() // the mismatch is the cause
			return nil, fmt.Errorf("%s started %d processes, but %s sees %d, so they would run apart; use that "+
				"library's own launcher, or the launcher env", place.Launcher, place.Size, j.mpi.Library, j.size)
		}
		return link, err
	}
	j.rank, j.size, j.localRank = place.Rank, place.Size, place.LocalRank
	ctx, cancel := j.bounded(ctx)
	defer cancel()
	return rendezvous.Meet(ctx, place, how.Rendezvous, os.Getenv)
}

func (j *Job) connectMPI(ctx context.Context, open func() (*mpi.World, error)) (control.Link, error) {
	ctx, cancel := j.bounded(ctx)
	defer cancel()
	world, err := unlessEnded(ctx, open)
	if errors.Is(err, errTimeout) {
		return nil, fmt.Errorf("MPI did not connect the ranks within %v; one has not started, or cannot be reached", j.timeout)
	} else if err != nil {
		return nil, err
	}
	j.mpi, j.launcher = world, "mpi"
	j.rank, j.size, j.localRank = world.Rank, world.Size, world.LocalRank
	return world.Link(), nil
}

var errTimeout = errors.New("the timeout has passed")

func (j *Job) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, j.timeout, fmt.Errorf("%w (%v)", errTimeout, j.timeout))
}

// unlessEnded makes a call that cannot be interrupted, and leaves it behind if ctx ends.
func unlessEnded[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// Rank is this process's rank.
func (j *Job) Rank() int { return j.rank }

// Size is the number of ranks.
func (j *Job) Size() int { return j.size }

// Launcher returns "mpi" or "env".
func (j *Job) Launcher() string { return j.launcher }

// Host returns the name of a rank's node.
func (j *Job) Host(rank int) string { return j.hosts[rank] }

// Nodes counts the ranks' different host names.
func (j *Job) Nodes() int {
	hosts := slices.Clone(j.hosts)
	slices.Sort(hosts)
	return len(slices.Compact(hosts))
}

// DataPath names the library that the latest Start moved buffers with. It is empty until then, and for
// a single cpu rank.
func (j *Job) DataPath() string {
	if path := j.dataPath.Load(); path != nil {
		return *path
	}
	return ""
}

// MPI names the MPI library and its version. It is empty with the launcher env.
func (j *Job) MPI() string {
	if j.mpi == nil {
		return ""
	}
	return j.mpi.Library
}

// ThreadMultiple reports whether several threads may use the data path at once. They may not if it is
// MPI, and MPI_THREAD_MULTIPLE was not granted.
func (j *Job) ThreadMultiple() bool {
	return backend != "cpu" || j.mpi == nil || j.size == 1 || j.mpi.ThreadMultiple
}

// Exchange returns a small message from every rank, by rank. Inside Start, use Rank.Exchange.
func (j *Job) Exchange(ctx context.Context, message []byte) ([][]byte, error) {
	defer j.watch(ctx)()
	return j.exchange(forJob, message)
}

// share returns every rank's value.
func share[T any](ctx context.Context, j *Job, value T) ([]T, error) {
	message, err := json.Marshal(value)
	if err != nil {
		return nil, j.fail(err)
	}
	messages, err := j.Exchange(ctx, message)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(messages))
	for rank := range messages {
		if err := json.Unmarshal(messages[rank], &values[rank]); err != nil {
			return nil, j.fail(differentCalls(j.rank, rank))
		}
	}
	return values, nil
}

// Finish ends the job, also after a failure, and gives every rank the code that rank 0 passed. No rank
// returns before rank 0 has called it, so rank 0 can print before a launcher sees any process exit. ok is
// false if rank 0 is lost.
func (j *Job) Finish(code int) (agreed int, ok bool) {
	j.finishing.Do(func() {
		j.code, j.agreed = j.member.Finish(code)
		if j.running.Load() { // a body that was given up on may still use the libraries
			return
		}
		if j.wire != nil {
			_ = j.wire.Close() // every transfer has ended, so no result depends on it
		}
		if j.mpi != nil {
			clean := j.agreed && (j.Err() == nil || !j.member.Failure().Lost)
			ctx, cancel := context.WithTimeout(context.Background(), finalizeLimit)
			defer cancel()
			_, _ = unlessEnded(ctx, func() (any, error) { return nil, j.mpi.Close(clean) }) // the outcome is settled
		}
	})
	return j.code, j.agreed
}

// Close is Finish for a program that needs no common exit code.
func (j *Job) Close() error {
	if _, ok := j.Finish(0); !ok {
		return errorf(ErrHang, "rank 0 was lost before the job ended")
	}
	return nil
}
