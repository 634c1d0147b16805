//go:build cclgen_check

// Under NCCL_COMM_BLOCKING=0 the vendors finish a call in the background. It returns ncclInProgress, and its
// thread must poll ncclCommGetAsyncError before it uses the communicator or a stream again.
#include <cstdlib>
#include <cstring>

#include "check_device.h"

namespace cclgen_check {

bool communicators_block() {
  const char* const setting = std::getenv("NCCL_COMM_BLOCKING");
  return setting == nullptr || std::strcmp(setting, "0") != 0;
}

int end_call(Comm& comm, const Place& call, std::function<void()> finish) {
  if (comm.blocks) {
    finish();
    return CCLGEN_CPU_CCL_SUCCESS;
  }
  comm.unsettled = Unsettled{std::this_thread::get_id(), call, std::move(finish)};
  return CCLGEN_CPU_CCL_IN_PROGRESS;
}

bool Device::require_settled(const Place& call) const {
  for (const Comm& comm : comms) {
    if (!comm.unsettled || comm.unsettled->thread != std::this_thread::get_id()) continue;
    report("unsettled-call",
           "a call on a non-blocking communicator may still be in progress; poll ncclCommGetAsyncError until "
           "it gives ncclSuccess",
           {comm.unsettled->place, call});
    return false;
  }
  return true;
}

}  // namespace cclgen_check

using namespace cclgen_check;

// The first poll always finds the call in progress.
int cclgen_cpu_comm_async_error(Comm* comm, int* result, cclgen_cpu_site site) {
  if (!result) return CCLGEN_CPU_CCL_INVALID_ARGUMENT;
  require_alive(comm, CCLGEN_CPU_COMMUNICATORS, here("ncclCommGetAsyncError", site));
  *result = halted() ? CCLGEN_CPU_CCL_REMOTE_ERROR : CCLGEN_CPU_CCL_SUCCESS;
  if (*result != CCLGEN_CPU_CCL_SUCCESS || comm->blocks) return CCLGEN_CPU_CCL_SUCCESS;
  Lock lock(comm->device->mutex);
  if (comm->unsettled && !std::exchange(comm->unsettled->polled, true)) {
    *result = CCLGEN_CPU_CCL_IN_PROGRESS;
  } else if (comm->unsettled) {
    std::exchange(comm->unsettled, std::nullopt)->finish();
  }
  return CCLGEN_CPU_CCL_SUCCESS;
}
