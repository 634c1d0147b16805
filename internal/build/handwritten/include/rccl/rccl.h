// RCCL, for a hand-written kernel on the cpu backend.
#pragma once

#include "../hip/hip_fp16.h"
#include "../vendor_ccl.h"

#define RCCL_BFLOAT16 1
#define RCCL_GATHER_SCATTER 1
#define RCCL_ALLTOALLV 1

inline ncclResult_t ncclAllToAll(const void* send, void* recv, size_t count, ncclDataType_t type,
                                 ncclComm_t comm, hipStream_t stream, cclgen_vendor::Site site = {}) {
  return cclgen_vendor::all_to_all({"ncclAllToAll", type, comm, stream, site}, send, recv, count);
}

// Empty pairs are posted too, as they are since ROCm 6.3.
#define CCLGEN_ALL_TO_ALL_V(name)                                                                     \
  inline ncclResult_t name(const void* send, const size_t send_counts[], const size_t send_offsets[], \
                           void* recv, const size_t recv_counts[], const size_t recv_offsets[],       \
                           ncclDataType_t type, ncclComm_t comm, hipStream_t stream,                  \
                           cclgen_vendor::Site site = {}) {                                           \
    using namespace cclgen_vendor;                                                                    \
    const Exchange exchange(#name, type, comm, stream, site);                                         \
    if (!send_counts || !send_offsets || !recv_counts || !recv_offsets)                               \
      return exchange.refuse("invalid-call", "an array of counts or offsets is null");                \
    return exchange.run(                                                                              \
        [&](int peer) {                                                                               \
          return Part{true, send, send_offsets[peer], send_counts[peer]};                             \
        },                                                                                            \
        [&](int peer) {                                                                               \
          return Part{true, recv, recv_offsets[peer], recv_counts[peer]};                             \
        },                                                                                            \
        false, all_to_all_overlap);                                                                   \
  }
CCLGEN_ALL_TO_ALL_V(ncclAllToAllv)
CCLGEN_ALL_TO_ALL_V(ncclAlltoAllv)
#undef CCLGEN_ALL_TO_ALL_V
