// The address range that holds all device and pinned memory. Allocations lie far apart in it, so a
// stray address almost never belongs to another one.
#pragma once

#include <atomic>
#include <optional>

#include "memory.h"

namespace cclgen_check {

inline std::atomic<uintptr_t> arena_start{0}, arena_bytes{0};

inline bool in_arena(uintptr_t address) {
  const uintptr_t bytes = arena_bytes.load(std::memory_order_acquire);
  return address - arena_start.load(std::memory_order_relaxed) < bytes;
}

// Whether the process has memory at an address outside the arena.
bool is_mapped(uintptr_t address);

// Returns the live allocation that holds a range of the arena, unless it is the memory of a device other than
// `device`. A negative device may use any.
std::shared_ptr<const Allocation> find_owner(uintptr_t address, size_t bytes, int device);

// What is wrong with a range that has no owner.
struct BadRange {
  const char* rule;
  std::string message;
  std::vector<Place> places;  // the given ones, and the block's history
  bool is_near = false;       // it lies just past the end of a live block, where it can do no harm
};
BadRange diagnose(uintptr_t address, size_t bytes, int device, std::vector<Place> places);

// Lets faulty host code go on to use a range of the arena that no block holds.
void make_accessible(uintptr_t address, size_t bytes);

// The __device__ or __constant__ variable that holds a range outside the arena, or null.
std::shared_ptr<const Allocation> find_variable(uintptr_t address, size_t bytes, int device);

// As in "64 bytes of device 1's memory".
std::string describe(const Allocation& allocation);

}  // namespace cclgen_check
