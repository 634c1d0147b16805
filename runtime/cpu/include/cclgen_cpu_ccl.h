// The API that NCCL and RCCL share, as far as generated code uses it.
#ifndef CCLGEN_CPU_CCL_H
#define CCLGEN_CPU_CCL_H

#include "cclgen_cpu_site.h"

using ncclComm_t = cclgen_cpu_comm*;
using ncclUniqueId = cclgen_cpu_unique_id;
struct ncclConfig_t;

#define NCCL_SPLIT_NOCOLOR (static_cast<int>(CCLGEN_CPU_NO_COLOR))

enum ncclResult_t : int {
  ncclSuccess = CCLGEN_CPU_CCL_SUCCESS,
  ncclUnhandledCudaError = 1,
  ncclSystemError = CCLGEN_CPU_CCL_SYSTEM_ERROR,
  ncclInternalError = 3,
  ncclInvalidArgument = CCLGEN_CPU_CCL_INVALID_ARGUMENT,
  ncclInvalidUsage = CCLGEN_CPU_CCL_INVALID_USAGE,
  ncclRemoteError = CCLGEN_CPU_CCL_REMOTE_ERROR,
  ncclInProgress = CCLGEN_CPU_CCL_IN_PROGRESS
};

enum ncclDataType_t {
  ncclInt8 = CCLGEN_CPU_I8,
  ncclChar = CCLGEN_CPU_I8,
  ncclUint8 = CCLGEN_CPU_U8,
  ncclInt32 = CCLGEN_CPU_I32,
  ncclInt = CCLGEN_CPU_I32,
  ncclUint32 = CCLGEN_CPU_U32,
  ncclInt64 = CCLGEN_CPU_I64,
  ncclUint64 = CCLGEN_CPU_U64,
  ncclFloat16 = CCLGEN_CPU_F16,
  ncclHalf = CCLGEN_CPU_F16,
  ncclFloat32 = CCLGEN_CPU_F32,
  ncclFloat = CCLGEN_CPU_F32,
  ncclFloat64 = CCLGEN_CPU_F64,
  ncclDouble = CCLGEN_CPU_F64,
  ncclBfloat16 = CCLGEN_CPU_BF16
};

enum ncclRedOp_t {
  ncclSum = CCLGEN_CPU_SUM,
  ncclProd = CCLGEN_CPU_PROD,
  ncclMax = CCLGEN_CPU_MAX,
  ncclMin = CCLGEN_CPU_MIN,
  ncclAvg = CCLGEN_CPU_AVG
};

static inline const char* ncclGetErrorString(ncclResult_t result) {
  return cclgen_cpu_ccl_error_string(result);
}

static inline ncclResult_t ncclGetUniqueId(ncclUniqueId* id, cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_get_unique_id(id, site));
}

static inline ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank,
                                            cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_comm_init_rank(comm, ranks, id, rank, site));
}

static inline ncclResult_t ncclCommInitAll(ncclComm_t* comms, int ranks, const int* devices,
                                           cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_comm_init_all(comms, ranks, devices, site));
}

#ifndef CCLGEN_HANDWRITTEN  // which reads the config
static inline ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t* part, ncclConfig_t*,
                                         cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_comm_split(comm, color, key, part, site));
}
#endif

static inline ncclResult_t ncclCommDestroy(ncclComm_t comm, cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_comm_destroy(comm, site));
}

static inline ncclResult_t ncclCommAbort(ncclComm_t comm, cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_comm_abort(comm, site));
}

static inline ncclResult_t ncclCommCount(ncclComm_t comm, int* ranks, cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_comm_count(comm, ranks, site));
}

static inline ncclResult_t ncclCommUserRank(ncclComm_t comm, int* rank, cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_comm_rank(comm, rank, site));
}

static inline ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error,
                                                 cclgen_cpu::Site site = {}) {
  int found = 0;
  const int result = cclgen_cpu_comm_async_error(comm, error ? &found : nullptr, site);
  if (error) *error = ncclResult_t(found);
  return ncclResult_t(result);
}

static inline ncclResult_t ncclGroupStart(cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_group_start(site));
}

static inline ncclResult_t ncclGroupEnd(cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_group_end(site));
}

static inline ncclResult_t ncclAllReduce(const void* send, void* recv, size_t count, ncclDataType_t type,
                                         ncclRedOp_t op, ncclComm_t comm, cclgen_cpu_stream* stream,
                                         cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_all_reduce(send, recv, count, type, op, comm, stream, site));
}

static inline ncclResult_t ncclReduceScatter(const void* send, void* recv, size_t count, ncclDataType_t type,
                                             ncclRedOp_t op, ncclComm_t comm, cclgen_cpu_stream* stream,
                                             cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_reduce_scatter(send, recv, count, type, op, comm, stream, site));
}

static inline ncclResult_t ncclAllGather(const void* send, void* recv, size_t count, ncclDataType_t type,
                                         ncclComm_t comm, cclgen_cpu_stream* stream,
                                         cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_all_gather(send, recv, count, type, comm, stream, site));
}

static inline ncclResult_t ncclReduce(const void* send, void* recv, size_t count, ncclDataType_t type,
                                      ncclRedOp_t op, int root, ncclComm_t comm, cclgen_cpu_stream* stream,
                                      cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_reduce(send, recv, count, type, op, root, comm, stream, site));
}

static inline ncclResult_t ncclBroadcast(const void* send, void* recv, size_t count, ncclDataType_t type,
                                         int root, ncclComm_t comm, cclgen_cpu_stream* stream,
                                         cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_broadcast(send, recv, count, type, root, comm, stream, site));
}

static inline ncclResult_t ncclSend(const void* send, size_t count, ncclDataType_t type, int peer,
                                    ncclComm_t comm, cclgen_cpu_stream* stream, cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_send(send, count, type, peer, comm, stream, site));
}

static inline ncclResult_t ncclRecv(void* recv, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                                    cclgen_cpu_stream* stream, cclgen_cpu::Site site = {}) {
  return ncclResult_t(cclgen_cpu_recv(recv, count, type, peer, comm, stream, site));
}

#endif
