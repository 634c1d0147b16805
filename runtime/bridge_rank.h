// What the files of the bridge share. Each defines BRIDGE_FILE, its name in messages, before it includes
// this.
#ifndef CCLGEN_BRIDGE_RANK_H
#define CCLGEN_BRIDGE_RANK_H

#include <atomic>
#include <cstdio>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "bridge.h"

#if defined(CCLGEN_BACKEND_CUDA) || defined(CCLGEN_BACKEND_HIP)
#include "bridge_gpu.h"
#else
#include "bridge_cpu.h"
#endif

#ifdef CCLGEN_BACKEND_CHECKED
#include "cclgen_check.h"
#endif

struct cclgen_rt_rank {
  cclgen_world world{};
  int device = 0;
  int ranks = 0;
  std::atomic<int> interrupted{0};
  uintptr_t listener = 0;    // of progress
  void* observer = nullptr;  // of marks, during a timed call

  // For a rank whose communicator and compute stream are a host's.
  bool attached = false;
  Event host_work = nullptr;
  void* staging = nullptr;  // device memory for cclgen_rt_all_gather
  size_t staging_bytes = 0;

  // For a worker.
  cclgen_rt_rank* owner = nullptr;
  Event turn = nullptr;

  std::mutex mutex;  // guards the rest, which an aborting thread reads
  bool aborted = false;
  std::vector<Comm> comms;  // its own, in order of creation, which is the same on every rank
  std::map<std::vector<int>, Comm> subcomms;
};

namespace {

constexpr int kOutOfMemory = 2;
constexpr int kNotReady = 600;
constexpr int kUint8 = 1;
constexpr unsigned kNonBlocking = 1;
constexpr unsigned kDisableTiming = 2;
enum CopyKind { kHostToDevice = 1, kDeviceToHost = 2, kDeviceToDevice = 3 };

inline void describe(cclgen_error* error, const char* call, int line, const char* cause, int result) {
  std::snprintf(error->message, sizeof error->message, "%s at " BRIDGE_FILE ":%d: %s (error %d)", call, line,
                cause, result);
}

inline int check_device(int result, const char* call, int line, cclgen_error* error) {
  if (result == 0) return CCLGEN_OK;
  describe(error, call, line, DEVICE(GetErrorString)(result), result);
  DEVICE(GetLastError)();  // or this thread's next launch would report it again
  return result == kOutOfMemory ? CCLGEN_OUT_OF_MEMORY : CCLGEN_VENDOR_ERROR;
}

inline int check_ccl(int result, const char* call, int line, cclgen_error* error) {
  if (result == 0) return CCLGEN_OK;
  describe(error, call, line, ncclGetErrorString(result), result);
  return CCLGEN_VENDOR_ERROR;
}

#define DEVICE_CALL(name, ...) check_device(DEVICE(name)(__VA_ARGS__), DEVICE_PREFIX #name, __LINE__, error)
#define CCL_CALL(name, ...) check_ccl(name(__VA_ARGS__), #name, __LINE__, error)
#define TRY(call)                                          \
  do {                                                     \
    if (int code = (call); code != CCLGEN_OK) return code; \
  } while (false)
#define BIND(rank) TRY(DEVICE_CALL(SetDevice, (rank)->device))

inline void* pointer(uintptr_t address) { return reinterpret_cast<void*>(address); }

inline int interrupted(void* owner) {
  auto* rank = static_cast<cclgen_rt_rank*>(owner);
  return (rank->owner != nullptr ? rank->owner : rank)->interrupted.load(std::memory_order_relaxed);
}

// A kernel may begin on its communication stream, which knows nothing of what a host has queued.
inline int follow_host(cclgen_rt_rank* rank, cclgen_error* error) {
  if (!rank->attached) return CCLGEN_OK;
  TRY(DEVICE_CALL(EventRecord, rank->host_work, static_cast<Stream>(rank->world.compute_stream)));
  return DEVICE_CALL(StreamWaitEvent, static_cast<Stream>(rank->world.comm_stream), rank->host_work, 0);
}

// Polls, because a blocking wait would never notice a dead peer or a deadline.
inline int await_stream(cclgen_rt_rank* rank, Stream stream, cclgen_error* error) {
  for (;; std::this_thread::yield()) {
    const int status = DEVICE(StreamQuery)(stream);
    if (interrupted(rank)) {
      std::snprintf(error->message, sizeof error->message, "waiting for the other ranks");
      return CCLGEN_INTERRUPTED;
    }
    int result = 0;
    TRY(CCL_CALL(ncclCommGetAsyncError, static_cast<Comm>(rank->world.comm), &result));
    TRY(check_ccl(result, "ncclCommGetAsyncError", __LINE__, error));
    if (status != kNotReady) return check_device(status, DEVICE_PREFIX "StreamQuery", __LINE__, error);
  }
}

enum class Entry { create, resize, run, start, finish, destroy };

// Makes a call into a kernel, and tells the checked device what kind it is.
template <typename Call>
int in_kernel([[maybe_unused]] uint64_t id, [[maybe_unused]] Entry entry, [[maybe_unused]] bool steady,
              Call call) {
#ifdef CCLGEN_BACKEND_CHECKED
  const int phase = steady ? CCLGEN_CHECK_STEADY : CCLGEN_CHECK_SETUP;
  cclgen_check_enter(id, entry == Entry::destroy ? CCLGEN_CHECK_DESTROY : phase,
                     entry == Entry::run || entry == Entry::start);
  const int code = call();
  cclgen_check_leave((code == CCLGEN_OK && entry != Entry::start) || code == CCLGEN_BAD_INPUT);
  return code;
#else
  return call();
#endif
}

}  // namespace

#endif
