// What the checked device offers to the judge of hand-written kernels.
#ifndef CCLGEN_CHECK_JUDGE_H
#define CCLGEN_CHECK_JUDGE_H

#include <stddef.h>

#include <memory>

extern "C" {

// A call that the device does not make itself, such as one of MPI's.
struct cclgen_check_call {
  int rank;
  const char* what;
  const char* file;
  int line;
};

int cclgen_check_failed(void);
void cclgen_check_as_processes(void);

// Stops the device with no finding.
void cclgen_check_halt(void);
void cclgen_check_report(const char* rule, const char* message, const cclgen_check_call* calls, int count);

// Follows cclgen_check_enter for a kernel that has no destroy, and so keeps what it makes for good. It leaks
// only if it holds more after each call than after the one before, which its last entry judges.
void cclgen_check_keeps_resources(void);

// Blocks the calling rank until is_over(argument), as a wait that takes part in the proof of a deadlock.
// Whoever ends it must then call cclgen_check_wake. Returns 0 if the device was halted.
int cclgen_check_wait(cclgen_check_call call, int (*is_over)(void*), void* argument);
void cclgen_check_wake(int from, int to);

// Precedes each call, which may count on nothing that is in its workspace.
void cclgen_check_workspace(int rank, const void* start, size_t bytes);

// Judges a range that the host is about to read or write.
void cclgen_check_host_range(cclgen_check_call call, const void* start, size_t bytes, int write);
}

// Which bytes of a message come of memory that was never written. It is null if none do.
using cclgen_check_leftovers = std::shared_ptr<const void>;

cclgen_check_leftovers cclgen_check_leftovers_in(cclgen_check_call call, const void* start, size_t bytes);
// Follows the write of a message to a range.
void cclgen_check_received(const void* start, size_t bytes, const cclgen_check_leftovers& leftovers);
// Those of a reduction of terms that lie side by side, each of `bytes`.
cclgen_check_leftovers cclgen_check_folded(const void* start, size_t bytes, size_t terms, size_t element_bytes);

#endif
