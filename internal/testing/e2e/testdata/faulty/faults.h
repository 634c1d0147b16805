// Faults for a generated source, chosen by the environment variable FAULT.
#include <cuda_runtime.h>
#include <nccl.h>
#include <signal.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>

namespace faults {

inline bool planted(const std::string& name) {
  const char* const chosen = std::getenv("FAULT");
  return chosen != nullptr && name == chosen;
}

inline bool planted_on_rank_1(const char* name) {
  int device = 0;
  return planted(name) && cudaGetDevice(&device) == cudaSuccess && device == 1;
}

inline struct sigaction previous;
inline std::atomic<int> handled{0};

// Passes the signal on, as the crash reporters of network libraries do.
inline void handle(int number, siginfo_t* info, void* context) {
  ++handled;
  if (previous.sa_flags & SA_SIGINFO) previous.sa_sigaction(number, info, context);
}

}  // namespace faults

// Installs a handler without SA_ONSTACK, if this is the chosen moment.
extern "C" void library_reached(const char* moment) {
  static std::once_flag once;
  if (!faults::planted(std::string("handler ") + moment)) return;
  std::call_once(once, [] {
    struct sigaction action = {};
    action.sa_sigaction = faults::handle;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(SIGUSR1, &action, &faults::previous);
  });
}

extern "C" int library_signals_handled() { return faults::handled; }

namespace faults {

__attribute__((constructor)) static void load() { library_reached("while loading"); }

inline ncclResult_t all_reduce(const void* in, void* out, size_t count, ncclDataType_t type, ncclRedOp_t op,
                               ncclComm_t comm, cudaStream_t stream) {
  library_reached("in the first collective");
  if (planted_on_rank_1("skipped collective")) return ncclSuccess;
  if (planted_on_rank_1("failed collective")) return ncclInvalidArgument;
  if (planted_on_rank_1("overlong collective")) count *= 1000;
  return ncclAllReduce(in, out, count, type, op, comm, stream);
}

inline cudaError_t stream_query(cudaStream_t stream) {
  // Where a rank has an asynchronous error, no stream ever finishes.
  if (planted_on_rank_1("stuck stream") || planted("asynchronous error")) return cudaErrorNotReady;
  return cudaStreamQuery(stream);
}

inline ncclResult_t async_error(ncclComm_t comm, ncclResult_t* result) {
  if (planted_on_rank_1("stuck stream")) {  // it must leave through await_abort, whenever the abort lands
    *result = ncclSuccess;
    return ncclSuccess;
  }
  if (!planted_on_rank_1("asynchronous error")) return ncclCommGetAsyncError(comm, result);
  *result = ncclInvalidArgument;
  return ncclSuccess;
}

// Holds an interrupted rank back until its communicator has been aborted, and then says so.
inline bool await_abort(ncclComm_t comm) {
  for (ncclResult_t state = ncclSuccess; state == ncclSuccess; std::this_thread::yield()) {
    ncclCommGetAsyncError(comm, &state);
  }
  std::fputs("saw the abort\n", stderr);
  return true;
}

}  // namespace faults

#define ncclAllReduce faults::all_reduce
#define cudaStreamQuery faults::stream_query
#define ncclCommGetAsyncError faults::async_error
