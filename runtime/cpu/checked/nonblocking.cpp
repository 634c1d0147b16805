//go:build ignore

// The vendors finish a non-blocking communicator's calls in the background. Each returns ncclInProgress, and its
// thread must poll ncclCommGetAsyncError before it uses the communicator or the call's streams again.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "device.h"

namespace cclgen_check {
namespace {

// The device then goes on as if the thread had polled.
template <class Hinders>
void require_settled(std::deque<Comm>& comms, Place call, Hinders hinders) {
  call.incidental = true;
  for (Comm& comm : comms) {
    if (!comm.unsettled || comm.unsettled->thread != std::this_thread::get_id() || !hinders(comm)) continue;
    report_and_go_on("unsettled-call",
                     "a call on a non-blocking communicator may still be in progress; poll ncclCommGetAsyncError "
                     "until it gives ncclSuccess",
                     {comm.unsettled->place, call});
    std::exchange(comm.unsettled, std::nullopt)->finish();
  }
}

}  // namespace

// The variable overrides a config, as in NCCL.
bool communicators_block(bool configured) {
  const char* const setting = std::getenv("NCCL_COMM_BLOCKING");
  const auto is = [=](const char* value) { return setting != nullptr && std::strcmp(setting, value) == 0; };
  return is("1") || (configured && !is("0"));
}

int end_call(Comm& comm, const Place& call, std::function<void()> finish, std::vector<Stream*> streams) {
  if (comm.blocks) {
    finish();
    return CCLGEN_CPU_CCL_SUCCESS;
  }
  comm.unsettled = Unsettled{std::this_thread::get_id(), call, std::move(finish), std::move(streams)};
  return CCLGEN_CPU_CCL_IN_PROGRESS;
}

void Device::require_ready(const Comm& comm, const Place& call) {
  require_settled(comms, call, [&](const Comm& other) { return &other == &comm; });
}

void Device::require_issued(const Stream* stream, const Place& call) {
  require_settled(comms, call, [&](const Comm& comm) {
    const std::vector<Stream*>& used = comm.unsettled->streams;
    return std::any_of(used.begin(), used.end(), [&](const Stream* own) { return !stream || own == stream; });
  });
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
