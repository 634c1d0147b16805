//go:build linux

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

class Fiber {
 public:
  // entry must not return.
  void prepare(char* stack, void (*entry)());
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
  explicit Stacks(size_t count);
  ~Stacks();
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;

  // Takes back all stacks. Returns false if there is no memory for them.
  bool reset();
  char* take() { return free_[--left_]; }
  void give_back(char* stack) { free_[left_++] = stack; }

 private:
  char* area_ = nullptr;
  std::vector<char*> free_;
  size_t left_ = 0;
};

}  // namespace cclgen_device
