// Stacks that one system thread switches between.
#pragma once

#include <cstddef>
#include <vector>

#ifndef __x86_64__
#include <ucontext.h>
#endif

namespace cclgen_device {

// The vendors' limit on a thread's local memory, and room to make a report. The odd part spreads the
// stacks' tops over the cache.
constexpr size_t stack_headroom = 64 << 10;
constexpr size_t stack_bytes = (512 << 10) + stack_headroom + 1088;
// Enough for most kernels.
constexpr size_t small_stack_bytes = (32 << 10) + stack_headroom + 1088;

class Fiber {
 public:
  // entry must not return.
  void prepare(char* stack, size_t bytes, void (*entry)());
  // Saves the running code in this fiber, and continues another.
  void switch_to(Fiber& next);

 private:
#ifdef __x86_64__
  void* top_;
#else
  ucontext_t context_;
#endif
};

// Hands out the stack that was last given back, so threads that never wait all run on the same one.
class Stacks {
 public:
  explicit Stacks(size_t bytes) : bytes(bytes) {}
  ~Stacks();
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;

  // Takes back all stacks.
  void reset();
  // Returns null if the machine has no memory for another.
  char* take() {
    if (free_.empty() && !grow()) return nullptr;
    char* const stack = free_.back();
    free_.pop_back();
    return stack;
  }
  void give_back(char* stack) { free_.push_back(stack); }

  const size_t bytes;  // of each

 private:
  static constexpr size_t per_area = 32;

  bool grow();
  void hand_out(char* area);
  // A frame that is too large for the lowest stack still lands in the area.
  size_t area_bytes() const { return stack_bytes + per_area * bytes; }

  std::vector<char*> areas_, free_;
};

}  // namespace cclgen_device
