// How the cpu device reaches ranks in other processes. MPI and Gloo each provide a wire.
#ifndef CCLGEN_WIRE_H
#define CCLGEN_WIRE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CCLGEN_WIRE_TAGS = 32768 };  // the least that MPI promises

typedef struct cclgen_wire_request cclgen_wire_request;

// Any thread may call any function. Those that return an int give 0, or else the wire has failed for
// good and cause says why.
typedef struct cclgen_wire {
  void* self;
  int rank, ranks;

  // Neither waits for the peer, which is never this rank. Sends meet receives in order of posting, for
  // each peer and tag, and both give the same length, which may be 0 or above 4 GiB.
  int (*send)(void* self, int peer, int tag, const void* data, size_t bytes, cclgen_wire_request** request);
  int (*recv)(void* self, int peer, int tag, void* data, size_t bytes, cclgen_wire_request** request);

  // Blocks, with no time limit, and frees the request. All posted requests advance meanwhile. A wait that
  // lasts uses next to no processor time. After a failure the peer may still touch the memory, so keep it.
  int (*wait)(void* self, cclgen_wire_request* request);

  // Fails this rank's present and future calls.
  void (*abort)(void* self);
  const char* (*cause)(void* self);
} cclgen_wire;

#ifdef __cplusplus
}
#endif

#endif
