//go:build ignore

// cclgen_vendor.h on the checked device.
#include "../resources.h"
#include "arena.h"
#include "cclgen_vendor.h"
#include "device.h"

using namespace cclgen_check;

namespace {

template <class Until>
int wait(Device* device, const Place& call, Until until) {
  if (device && outside_group(call, waiting_in_group)) {
    Lock lock(device->mutex);
    device->synchronize(lock, Clock(until()), call);
  }
  return outcome();
}

std::shared_ptr<const Allocation> allocation_at(const void* address) {
  return find_owner(reinterpret_cast<uintptr_t>(address), 1, -1);
}

// Whether the host has seen the end of the stream's work, and of all work that is known to use the block.
bool is_quiet(const Device& device, const Stream& stream, const Touch& block) {
  for (const auto& work : device.history) {
    if (!work->happens_before(device.host_clock) && conflict(work->touches, {block})) return false;
  }
  for (size_t i = 0; i < stream.tail.latest.size(); ++i) {
    if (stream.tail[i] > device.host_clock[i]) return false;
  }
  return true;
}

}  // namespace

int cclgen_cpu_keep_error(int error) { return cclgen_device::fail(error); }

int cclgen_cpu_device_synchronize(cclgen_cpu_site site) {
  const Place call = here("the host's wait for the device", site);
  Device* const device = current_device(call);
  return wait(device, call, [&] { return device->require_issued(nullptr, call), device->everything(); });
}

int cclgen_cpu_event_synchronize(cclgen_cpu_event* event, cclgen_cpu_site site) {
  const Place call = here("the host's wait for an event", site);
  if (halted() || !require_alive(event, CCLGEN_CPU_EVENTS, call)) return outcome();
  return wait(event->device, call, [&] { return event->recorded; });
}

// Behind pending work it counts as a write of the whole block, which may be one that this work still uses.
int cclgen_cpu_allocated_on(void* block, Stream* stream, cclgen_cpu_site site) {
  const Place call = here("an allocation in stream order", site);
  const auto allocation = allocation_at(block);
  Device* const device = halted() ? nullptr : device_of(stream, call);
  if (!device || !allocation) return outcome();
  Lock lock(device->mutex);
  Stream* const on = device->or_null(stream);
  const Touch whole{allocation, 0, allocation->bytes, true, 0};
  if (is_quiet(*device, *on, whole)) return outcome();
  auto work = std::make_shared<Work>();
  work->kind = "copy";
  work->place = call;
  work->touches = {whole};
  work->run = [] { return std::vector<Touch>(); };
  device->issue(work, {on});
  return outcome();
}

// The free counts as a write of the whole block, so it races with any use that is not before it.
int cclgen_cpu_free_async(void* block, Stream* stream, cclgen_cpu_site site) {
  const Place call = here("a free in stream order", site);
  const auto allocation = allocation_at(block);
  Device* const device = halted() ? nullptr : device_of(stream, call);
  if (!device || !allocation || allocation->base != block || allocation->pinned)
    return cclgen_cpu_free(block, site);
  if (!note_released(block, CCLGEN_CPU_ALLOCATIONS, call)) return outcome();
  Lock lock(device->mutex);
  Stream* const on = device->or_null(stream);
  const Touch whole{allocation, 0, allocation->bytes, true, 0};
  if (is_quiet(*device, *on, whole)) {
    release(block, false, call);
    return outcome();
  }
  auto work = std::make_shared<Work>();
  work->kind = "copy";
  work->place = call;
  work->touches = {whole};
  work->frees = true;
  work->run = [block, call] { return release(block, false, call), std::vector<Touch>(); };
  device->issue(work, {on});
  return outcome();
}

int cclgen_cpu_memcpy(void* to, const void* from, size_t bytes, int kind, int always_waits,
                      cclgen_cpu_site site) {
  if (bytes == 0) return outcome();
  const auto target = allocation_at(to), source = allocation_at(from);
  const auto wait_for_null_stream = [&] { return cclgen_cpu_stream_synchronize(nullptr, site); };
  // A pageable source is staged only once the stream is idle.
  if (!source && wait_for_null_stream() != CCLGEN_CPU_SUCCESS) return outcome();
  if (const int status = cclgen_cpu_memcpy_async(to, from, bytes, kind, nullptr, site)) return status;
  const bool may_return_early = target && !target->pinned && !(source && source->pinned);
  return always_waits || !may_return_early ? wait_for_null_stream() : CCLGEN_CPU_SUCCESS;
}

void cclgen_cpu_transfers_belong_to(const char* call) { host_thread().whole_call = call; }

void cclgen_cpu_refuse(const char* rule, const char* message, const char* call, cclgen_cpu_site site) {
  report(rule, message, {here(call, site)});
}
