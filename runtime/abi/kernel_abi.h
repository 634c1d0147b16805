// The C interface between a generated kernel and its host.
#ifndef CCLGEN_KERNEL_ABI_1
#define CCLGEN_KERNEL_ABI_1

#include <stdint.h>

// What one rank lends to its kernels. It must outlive them, and they destroy none of it.
typedef struct cclgen_world {
  void* comm;            // ncclComm_t of all ranks
  void* compute_stream;  // non-blocking
  void* comm_stream;     // non-blocking
  void* owner;           // passed to the functions below

  // The cache of sub-communicators, keyed on the colour of every rank, so that all ranks hit or all
  // miss. find_subcomm returns 1 on a hit. A rank with no colour keeps a null communicator.
  int (*find_subcomm)(void* owner, const int* colors, void** comm);
  void (*keep_subcomm)(void* owner, const int* colors, void* comm);

  // Polled by every wait: non-zero ends the call with CCLGEN_INTERRUPTED.
  int (*interrupted)(void* owner);

  // Null, or told from within a call how many elements of this rank's result of a step with max_bytes are
  // finished. The host may change it between calls.
  void (*progress)(void* owner, const char* step, int64_t done, int64_t total);

  // Null, or told before (ends is 0) and after (1) a call issues a step's work to a stream. Every rank tells
  // of the same work. A code other than CCLGEN_OK ends the call. The host may change it between calls.
  // Within the marks of comm_stream a kernel allocates nothing, and outside them it starts no communication.
  int (*mark)(void* owner, const char* step, void* stream, int ends);
} cclgen_world;

enum {
  CCLGEN_OK = 0,
  CCLGEN_PENDING = 1,        // from test: the work is not finished
  CCLGEN_BAD_INPUT = 2,      // every rank gets it, no work is pending, and the kernel stays usable
  CCLGEN_OUT_OF_MEMORY = 3,  // this and the codes below may reach one rank only: abort the others
  CCLGEN_VENDOR_ERROR = 4,
  CCLGEN_INTERRUPTED = 5
};

typedef struct cclgen_error {
  char message[1024];
} cclgen_error;

// Each function returns a code above, and needs the rank's device to be current.
typedef struct cclgen_kernel {
  int (*create)(const cclgen_world* world, void** kernel, cclgen_error* error);

  // Collective. sizes: every size, in declared order. blocks: for each split axis in turn, where
  // each rank's block starts and then the axis's extent. The host has checked that ranks agree.
  int (*resize)(void* kernel, const int64_t* sizes, const int64_t* blocks, cclgen_error* error);

  // Collective. tensors: this rank's tiles on the device, inputs and then outputs in declared
  // order; an empty one may be null. run returns when the work is finished. start may return
  // sooner, and then wait, or a test that does not give CCLGEN_PENDING, ends the call.
  int (*run)(void* kernel, void* const* tensors, const double* params, cclgen_error* error);
  int (*start)(void* kernel, void* const* tensors, const double* params, cclgen_error* error);
  int (*test)(void* kernel, cclgen_error* error);
  int (*wait)(void* kernel, cclgen_error* error);

  // Frees the kernel even if it reports an error.
  int (*destroy)(void* kernel, cclgen_error* error);
} cclgen_kernel;

#endif
