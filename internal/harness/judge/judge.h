// What the Go side of the judge calls. A process judges one kernel.
#ifndef CCLGEN_JUDGE_H
#define CCLGEN_JUDGE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CCLGEN_JUDGE_FRAMES = 48 };

enum {
  CCLGEN_JUDGE_FAULT,
  CCLGEN_JUDGE_HANG,
  CCLGEN_JUDGE_UNSUPPORTED  // the kernel is not at fault
};

// Why a kernel did not return.
typedef struct cclgen_judge_failure {
  int rank;  // -1 on a thread that is no rank's
  int kind;
  char message[1024];
  int frames;  // of stack, which is empty if the message has the place
  uintptr_t stack[CCLGEN_JUDGE_FRAMES];
} cclgen_judge_failure;

// Also sends what C and C++ code prints on stderr to file descriptor 1.
void cclgen_judge_begin(int ranks);

// Makes the calling thread a rank's. The kernel that it creates next loads object, and passes it sizes.
void cclgen_judge_bind(int rank, const char* object, const int64_t* sizes, int count);

void cclgen_judge_offer(int rank, void* workspace, int64_t bytes);

// While it is set, the rank's allocations are not poisoned.
void cclgen_judge_set_timed(int rank, int timed);

// The const cclgen_kernel* that calls NAME_mpi.
const void* cclgen_judge_kernel(void);

// Where a rank's object is loaded.
uintptr_t cclgen_judge_base(int rank);

int cclgen_judge_emulated(void);

// The first failure, or null.
const cclgen_judge_failure* cclgen_judge_failed(void);

#ifdef __cplusplus
}
#endif

#endif
