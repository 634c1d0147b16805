// The joined program initialises MPI itself, and runs a job on each half of its processes.
package main

/*
#cgo pkg-config: ompi
#include <mpi.h>

static int begin(int* half) {
  int provided, rank;
  MPI_Comm comm;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &comm);
  *half = MPI_Comm_c2f(comm);
  return rank;
}

static int end(int half) { return MPI_Barrier(MPI_Comm_f2c(half)) | MPI_Finalize(); }
*/
import "C"

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"

	kernel "github.com/cclgen/cclgen/harness/kernel"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

func init() { runtime.LockOSThread() }

func main() {
	var half C.int
	process := int(C.begin(&half))
	say := func(format string, args ...any) { fmt.Printf("process %d %s\n", process, fmt.Sprintf(format, args...)) }
	ctx, comm := context.Background(), int(half)
	job := must(cclgenrt.Join(ctx, cclgenrt.Launch{MPIComm: &comm}))
	say("is rank %d of %d", job.Rank(), job.Size())

	for round := range 2 {
		must(0, job.Start(ctx, func(ctx context.Context, rank *cclgenrt.Rank) error {
			total, err := sum(ctx, rank, float32(process), false)
			say("round %d sums to %v", round, total)
			return err
		}))
	}

	// Rank 1 leaves rank 0 in a collective: with an error in one half, and with none in the other.
	err := job.Start(ctx, func(ctx context.Context, rank *cclgenrt.Rank) error {
		_, err := sum(ctx, rank, 0, rank.Index() == 1)
		if rank.Index() == 1 && process%2 == 0 {
			return fmt.Errorf("mine: %w", cclgenrt.ErrBadInput)
		}
		return err
	})
	say("has bad input %v, hang %v: %v", errors.Is(err, cclgenrt.ErrBadInput), errors.Is(err, cclgenrt.ErrHang), err)
	must(0, job.Close())
	if C.end(half) == 0 {
		say("still has MPI")
	}
}

func sum(ctx context.Context, rank *cclgenrt.Rank, term float32, skipCall bool) (float32, error) {
	k, err := kernel.Definition().New(ctx, rank, map[string]int64{"n": 1})
	if err != nil || skipCall {
		return 0, err
	}
	values := []float32{term}
	x, errX := cclgenrt.Alloc[float32](rank, 1)
	out, errOut := cclgenrt.Alloc[float32](rank, 1)
	if err := errors.Join(errX, errOut, x.Upload(values)); err != nil {
		return 0, err
	}
	if err := k.Run(ctx, nil, x, out); err != nil {
		return 0, err
	}
	err = out.DownloadAt(values, 0)
	return values[0], err
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
