// What NCCL and RCCL 2.28.3 have beyond the calls that generated code uses.
#pragma once

#include "vendor_ccl_config.h"
#include "vendor_memory.h"

#define NCCL_MAJOR 2
#define NCCL_MINOR 28
#define NCCL_PATCH 3
#define NCCL_SUFFIX ""
#define NCCL_VERSION(major, minor, patch) \
  ((major) * ((major) <= 2 && (minor) <= 8 ? 1000 : 10000) + (minor)*100 + (patch))
#define NCCL_VERSION_CODE 22803
#define NCCL_UNIQUE_ID_BYTES 128
#define NCCL_COMM_NULL nullptr

namespace cclgen_vendor {

inline Notes<ncclComm_t> registrations;

// One peer's part of a buffer. A null start with no elements is fine.
struct Part {
  bool exists;
  const void* buffer;
  size_t offset, count;
};

// A collective that is a group of sends and receives, as it is in the vendors' libraries.
class Exchange {
 public:
  Exchange(const char* name, ncclDataType_t type, ncclComm_t comm, Stream stream, Site site)
      : name_(name), type_(type), comm_(comm), stream_(stream), site_(site) {
    result_ = ncclCommCount(comm, &ranks, site);
    if (result_ == ncclSuccess) result_ = ncclCommUserRank(comm, &rank, site);
  }

  ncclResult_t refuse(const char* rule, const char* message) const {
    return refuse_ccl(rule, message, name_, site_);
  }

  // sent(peer) and received(peer) give Parts. Only if in_place may the rank's own two be the same memory.
  template <class Sent, class Received>
  ncclResult_t run(Sent sent, Received received, bool in_place, const char* overlap_message) const {
    if (result_ != ncclSuccess) return result_;
    for (int to = 0; to < ranks; ++to) {
      for (int from = 0; from < ranks; ++from) {
        const Part a = sent(to), b = received(from);
        const bool allowed = in_place && to == rank && from == rank && start(a) == start(b);
        if (!allowed && overlap(a, b)) return refuse("in-place", overlap_message);
      }
    }
    cclgen_cpu_transfers_belong_to(name_);
    ncclResult_t result = ncclGroupStart(site_);
    for (int peer = 0; peer < ranks && result == ncclSuccess; ++peer) {
      const Part a = sent(peer), b = received(peer);
      if (a.exists) result = ncclSend(start(a), a.count, type_, peer, comm_, stream_, site_);
      if (b.exists && result == ncclSuccess)
        result = ncclRecv(start(b), b.count, type_, peer, comm_, stream_, site_);
    }
    cclgen_cpu_transfers_belong_to(nullptr);
    const ncclResult_t ended = ncclGroupEnd(site_);
    return result == ncclSuccess ? ended : result;
  }

  bool lacks(int root) const { return result_ == ncclSuccess && (root < 0 || root >= ranks); }

  int rank = 0, ranks = 0;

 private:
  size_t bytes(size_t count) const {
    switch (type_) {
      case ncclInt8:
      case ncclUint8: return count;
      case ncclFloat16:
      case ncclBfloat16: return count * 2;
      case ncclInt64:
      case ncclUint64:
      case ncclFloat64: return count * 8;
      default: return count * 4;
    }
  }

  char* start(Part part) const { return (char*)part.buffer + bytes(part.offset); }

  bool overlap(Part a, Part b) const {
    return a.exists && b.exists && a.count > 0 && b.count > 0 && start(a) < start(b) + bytes(b.count) &&
           start(b) < start(a) + bytes(a.count);
  }

  const char* name_;
  ncclDataType_t type_;
  ncclComm_t comm_;
  Stream stream_;
  Site site_;
  ncclResult_t result_;
};

constexpr const char* no_such_root = "the root is not a rank of the communicator";
constexpr const char* all_to_all_overlap =
    "the buffers overlap, but an all-to-all has no in-place form; receive into another buffer";

inline ncclResult_t all_to_all(const Exchange& exchange, const void* send, void* recv, size_t count) {
  return exchange.run(
      [&](int peer) {
        return Part{count > 0, send, peer * count, count};
      },
      [&](int peer) {
        return Part{count > 0, recv, peer * count, count};
      },
      false, all_to_all_overlap);
}

}  // namespace cclgen_vendor

inline ncclResult_t ncclGetVersion(int* version) {
  if (!version) return ncclInvalidArgument;
  *version = NCCL_VERSION_CODE;
  return ncclSuccess;
}

inline const char* ncclGetLastError(ncclComm_t) { return cclgen_vendor::last_ccl_error; }

inline ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank,
                                           ncclConfig_t* config, cclgen_vendor::Site site = {}) {
  if (const ncclResult_t result = cclgen_vendor::check_config(config, "ncclCommInitRankConfig", site)) return result;
  return ncclResult_t(cclgen_cpu_comm_init_rank_config(comm, ranks, id, rank, !config || config->blocking, site));
}

// With no config the parent's holds. Otherwise what the config leaves undefined has its default.
inline ncclResult_t ncclCommSplit(ncclComm_t comm, int color, int key, ncclComm_t* part, ncclConfig_t* config,
                                  cclgen_vendor::Site site = {}) {
  if (const ncclResult_t result = cclgen_vendor::check_config(config, "ncclCommSplit", site)) return result;
  return ncclResult_t(cclgen_cpu_comm_split_config(comm, color, key, part, config ? config->blocking != 0 : -1, site));
}

inline ncclResult_t ncclCommFinalize(ncclComm_t comm, cclgen_vendor::Site site = {}) {
  return ncclResult_t(cclgen_cpu_comm_finalize(comm, site));
}

// A judged kernel never leaves the device that it was called on.
inline ncclResult_t ncclCommCuDevice(ncclComm_t comm, int* device, cclgen_vendor::Site site = {}) {
  int ranks;
  if (const ncclResult_t result = ncclCommCount(comm, &ranks, site)) return result;
  return cclgen_cpu_get_device(device, site) ? ncclInvalidArgument : ncclSuccess;
}

inline ncclResult_t ncclMemAlloc(void** block, size_t bytes, cclgen_vendor::Site site = {}) {
  return cclgen_cpu_malloc(block, bytes, site) ? ncclUnhandledCudaError : ncclSuccess;
}

inline ncclResult_t ncclMemFree(void* block, cclgen_vendor::Site site = {}) {
  return cclgen_cpu_free(block, site) ? ncclUnhandledCudaError : ncclSuccess;
}

// Registration changes only the speed.
inline ncclResult_t ncclCommRegister(ncclComm_t comm, void* buffer, size_t bytes, void** handle,
                                     cclgen_vendor::Site site = {}) {
  int ranks;
  if (const ncclResult_t result = ncclCommCount(comm, &ranks, site)) return result;
  if (!handle) return ncclInvalidArgument;
  *handle = buffer && bytes > 0 ? new char : nullptr;
  if (*handle) cclgen_vendor::registrations.add(*handle, comm);
  return ncclSuccess;
}

inline ncclResult_t ncclCommDeregister(ncclComm_t comm, void* handle, cclgen_vendor::Site site = {}) {
  using namespace cclgen_vendor;
  int ranks;
  if (const ncclResult_t result = ncclCommCount(comm, &ranks, site); result || !handle) return result;
  const ncclComm_t* const owner = registrations.find(handle);
  if (!owner || *owner != comm) {
    return refuse_ccl("invalid-call", "the handle is not registered with this communicator", "ncclCommDeregister", site,
                      ncclInvalidUsage);
  }
  registrations.remove(handle);
  delete static_cast<char*>(handle);
  return ncclSuccess;
}

inline ncclResult_t ncclBcast(void* buffer, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                              cclgen_vendor::Stream stream, cclgen_vendor::Site site = {}) {
  return ncclBroadcast(buffer, buffer, count, type, root, comm, stream, site);
}

inline ncclResult_t ncclGather(const void* send, void* recv, size_t count, ncclDataType_t type, int root,
                               ncclComm_t comm, cclgen_vendor::Stream stream, cclgen_vendor::Site site = {}) {
  using namespace cclgen_vendor;
  const Exchange exchange("ncclGather", type, comm, stream, site);
  if (exchange.lacks(root)) return exchange.refuse("invalid-call", no_such_root);
  return exchange.run(
      [&](int peer) {
        return Part{count > 0 && peer == root, send, 0, count};
      },
      [&](int peer) {
        return Part{count > 0 && exchange.rank == root, recv, peer * count, count};
      },
      true, "the buffers overlap; in place means send = recv + root x count");
}

inline ncclResult_t ncclScatter(const void* send, void* recv, size_t count, ncclDataType_t type, int root,
                                ncclComm_t comm, cclgen_vendor::Stream stream,
                                cclgen_vendor::Site site = {}) {
  using namespace cclgen_vendor;
  const Exchange exchange("ncclScatter", type, comm, stream, site);
  if (exchange.lacks(root)) return exchange.refuse("invalid-call", no_such_root);
  return exchange.run(
      [&](int peer) {
        return Part{count > 0 && exchange.rank == root, send, peer * count, count};
      },
      [&](int peer) {
        return Part{count > 0 && peer == root, recv, 0, count};
      },
      true, "the buffers overlap; in place means recv = send + root x count");
}

inline ncclResult_t ncclAlltoAll(const void* send, void* recv, size_t count, ncclDataType_t type,
                                 ncclComm_t comm, cclgen_vendor::Stream stream,
                                 cclgen_vendor::Site site = {}) {
  return cclgen_vendor::all_to_all({"ncclAlltoAll", type, comm, stream, site}, send, recv, count);
}
