//go:build ignore

// Lets the judge's MPI stand-in take part in the checks.
#include "arena.h"
#include "cclgen_check_judge.h"
#include "device.h"
#include "host_memory.h"

using namespace cclgen_check;

namespace {

Place place_of(const cclgen_check_call& call) {
  Place place = here(call.what, {call.file, call.line});
  if (place.rank != call.rank) place.stack.clear();  // the stack is this thread's
  place.rank = call.rank;
  return place;
}

HostRange range_of(const void* start, size_t bytes) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(start);
  return {in_arena(address) ? find_owner(address, bytes, -1).get() : nullptr, address, bytes};
}

cclgen_check_leftovers packed(Gaps gaps) {
  return gaps.empty() ? nullptr : std::make_shared<const Gaps>(std::move(gaps));
}

}  // namespace

void cclgen_check_halt(void) { halt(); }

void cclgen_check_report(const char* rule, const char* message, const cclgen_check_call* calls, int count) {
  std::vector<Place> places;
  for (int i = 0; i < count; ++i) places.push_back(place_of(calls[i]));
  report(rule, message, std::move(places));
}

void cclgen_check_keeps_resources(void) { host_thread().keeps = true; }

int cclgen_check_wait(cclgen_check_call call, int (*is_over)(void*), void* argument) {
  const Place place = place_of(call);
  Device* const device = current_device(place);
  if (device == nullptr) return 0;
  Lock lock(device->mutex);
  return device->block(lock, {place, [=] { return is_over(argument) != 0; }});
}

// The proof of a deadlock counts messages, so one that nobody reads goes along with each of MPI's.
void cclgen_check_wake(int from, int to) {
  Message message;
  message.channel = Channel::membership;
  message.place.rank = from;
  Device* const device = current_device(message.place);
  if (device == nullptr) return;
  Lock lock(device->mutex);
  device->end_wait();
  device->post(to, std::move(message));
}

void cclgen_check_workspace(int rank, const void* start, size_t bytes) {
  cclgen_check_argument(rank, "the workspace", start, bytes, CCLGEN_CHECK_OUTPUT);
}

void cclgen_check_host_range(cclgen_check_call call, const void* start, size_t bytes, int write) {
  const Place place = place_of(call);
  Touch touch{};
  if (resolve(start, bytes, write != 0, place, &touch) != Resolved::allocation) return;
  if (!touch.allocation->pinned) {
    return report("host-touches-device",
                  "MPI is given device memory, which only a GPU-aware MPI accepts; copy it to the host first",
                  {place, touch.allocation->made});
  }
  if (!place.stack.empty()) touch.pc = place.stack[0];
  host_touches(touch);
}

cclgen_check_leftovers cclgen_check_leftovers_in(cclgen_check_call call, const void* start, size_t bytes) {
  const Gaps gaps = range_of(start, bytes).gaps();
  return gaps.empty() ? nullptr : packed(after_read(gaps, place_of(call)));
}

void cclgen_check_received(const void* start, size_t bytes, const cclgen_check_leftovers& leftovers) {
  range_of(start, bytes).assign(leftovers ? *static_cast<const Gaps*>(leftovers.get()) : Gaps(), start);
}

cclgen_check_leftovers cclgen_check_folded(const void* start, size_t bytes, size_t terms, size_t element_bytes) {
  Gaps all;
  for (size_t term = 0; term < terms; ++term) {
    const Gaps gaps = range_of(static_cast<const char*>(start) + term * bytes, bytes).gaps();
    all.insert(all.end(), gaps.begin(), gaps.end());
  }
  return packed(merged(std::move(all), element_bytes));
}
