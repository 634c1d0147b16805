//go:build ompi || mpich

package main

/*
#cgo ompi pkg-config: ompi-c
#cgo mpich pkg-config: mpich
#include <mpi.h>

static void start(void) { int granted; MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &granted); }
static int null_comm(void) { return MPI_Comm_c2f(MPI_COMM_NULL); }
static int errors_are_fatal(void) {
  MPI_Errhandler handler;
  MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
  int fatal = handler == MPI_ERRORS_ARE_FATAL;
  MPI_Errhandler_free(&handler);
  return fatal;
}
static int half(int freed) {
  int rank;
  MPI_Comm comm;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &comm);
  int handle = MPI_Comm_c2f(comm);
  if (freed) MPI_Comm_free(&comm);
  return handle;
}
*/
import "C"

import (
	"runtime"
	"strings"

	"github.com/cclgen/cclgen/runtime/internal/mpi"
)

func refused(handle int, reason string) {
	_, err := mpi.Adopt(handle)
	expect(err != nil && strings.Contains(err.Error(), reason), "handle %d gave %v, not %q", handle, err, reason)
}

// host is a program with an MPI of its own, which lends each half of its ranks twice.
func host() {
	runtime.LockOSThread()
	refused(0, "not initialised")
	C.start()
	half := int(C.half(0))
	for _, handle := range []int{int(C.null_comm()), int(C.half(1)), -1, 12345, half + 1<<20, half + 1<<32} {
		refused(handle, "not an intracommunicator")
	}
	useWorld(must(mpi.Adopt(half)))
	useWorld(must(mpi.Adopt(half)))
	expect(C.errors_are_fatal() != 0, "the program's error handler has changed")
	C.MPI_Finalize()
	refused(half, "already finalised")
}
