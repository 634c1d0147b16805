//go:build ignore

// The __device__ and __constant__ variables of hand-written kernels, which lie outside the arena.
#include <map>
#include <mutex>

#include "../lanes.h"
#include "arena.h"

namespace cclgen_check {
namespace {

std::mutex variables_mutex;
// Never destroyed, because a shared object's destructors may run after this file's.
auto& variables = *new std::map<uintptr_t, std::shared_ptr<Allocation>>;

}  // namespace

// Each rank loads its own copy of a kernel, so a variable belongs to the first device that uses it.
std::shared_ptr<const Allocation> find_variable(uintptr_t address, size_t bytes, int device) {
  std::lock_guard lock(variables_mutex);
  const auto after = variables.upper_bound(address);
  if (after == variables.begin()) return nullptr;
  const auto& [start, variable] = *std::prev(after);
  if (address - start >= variable->bytes || bytes > variable->bytes - (address - start)) return nullptr;
  if (variable->device < 0) variable->device = variable->made.rank = device;
  return variable;
}

}  // namespace cclgen_check

void cclgen_check_variable(const void* start, size_t bytes, cclgen_cpu_site site) {
  using namespace cclgen_check;
  std::lock_guard lock(variables_mutex);
  const uintptr_t address = reinterpret_cast<uintptr_t>(start);
  variables.erase(address);
  if (bytes == 0) return;
  const Place made{-1, "a variable of the device", site.file, site.line, "", {}};
  variables[address] = std::make_shared<Allocation>(reinterpret_cast<char*>(address), bytes, false, made);
}
