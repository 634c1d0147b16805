//go:build cclgen_check

#include "check_host.h"

#include <map>
#include <mutex>

#include "resources.h"

namespace cclgen_check {
namespace {

struct Entry {
  int resource;
  uint64_t kernel;
  Place made;
};

std::mutex mutex;
std::map<const void*, Entry> ledger;

const char* noun(int resource) {
  switch (resource) {
    case CCLGEN_CPU_STREAMS: return "stream";
    case CCLGEN_CPU_EVENTS: return "event";
    case CCLGEN_CPU_ALLOCATIONS: return "allocation";
    case CCLGEN_CPU_BLAS_HANDLES: return "BLAS handle";
    default: return "communicator";
  }
}

}  // namespace

HostThread& host_thread() {
  thread_local HostThread thread;
  return thread;
}

void note_made(const void* handle, int resource, const Place& place) {
  const HostThread& host = host_thread();
  if (host.kernel != 0 && host.phase == CCLGEN_CHECK_STEADY &&
      (resource == CCLGEN_CPU_COMMUNICATORS || resource == CCLGEN_CPU_STREAMS)) {
    report("recreated",
           format("a %s is made after the warm-up, at unchanged sizes; make it once and keep it",
                  noun(resource)),
           {place});
  }
  if (handle == nullptr) return;
  std::lock_guard lock(mutex);
  // Sub-communicators outlive their kernel, in the world's cache.
  ledger[handle] = {resource, resource == CCLGEN_CPU_COMMUNICATORS ? 0 : host.kernel, place};
  cclgen_device::count_made(resource);
}

bool require_alive(const void* handle, int resource, const Place& place) {
  std::lock_guard lock(mutex);
  const auto found = ledger.find(handle);
  if (found != ledger.end() && found->second.resource == resource) return true;
  report("invalid-call", format("the %s is null, destroyed or not one at all", noun(resource)), {place});
  return false;
}

bool note_released(const void* handle, int resource, const Place& place) {
  if (!require_alive(handle, resource, place)) return false;
  std::lock_guard lock(mutex);
  if (ledger.erase(handle) == 0) return false;
  cclgen_device::count_released(resource);
  return true;
}

void report_leaks(uint64_t kernel) {
  constexpr size_t most_shown = 8;
  std::lock_guard lock(mutex);
  std::vector<Place> places;
  size_t count = 0;
  for (const auto& [handle, entry] : ledger) {
    if ((kernel == 0 || (entry.kernel == kernel && entry.made.rank == host_thread().device)) &&
        ++count <= most_shown) {
      places.push_back(entry.made);
    }
  }
  if (count == 0) return;
  report("leak",
         format("%zu %s still alive after %s", count, count == 1 ? "resource is" : "resources are",
                kernel == 0 ? "the world has ended" : "the kernel is closed"),
         std::move(places));
}

void forget_resources() {
  std::lock_guard lock(mutex);
  ledger.clear();
}

}  // namespace cclgen_check
