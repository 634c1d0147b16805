//go:build cclgen_check

// A running kernel. Its blocks run one after another, and the threads of a block are fibers.
#pragma once

#include <deque>

#include "check_footprint.h"
#include "fiber.h"
#include "lanes.h"

namespace cclgen_check {

using cclgen_device::Fiber;
using cclgen_device::Index;
using cclgen_device::stack_bytes;
using cclgen_device::stack_headroom;
using cclgen_device::Stacks;

// The return addresses of the instrumented functions that a thread is in, outermost first.
struct Calls {
  static constexpr unsigned capacity = 32;
  unsigned depth;
  uintptr_t returns[capacity];

  // pc, then its instrumented callers.
  std::vector<uintptr_t> stack_from(uintptr_t pc) const;
};

struct Thread : cclgen_device::Lane {
  uint32_t number;  // within the block
  Index index;
  char* stack;
  Fiber fiber;
  uintptr_t pc;  // where it waits
  Calls calls;
};

class Grid {
 public:
  Grid(const cclgen_check_kernel& kernel, const Place& launch, uint64_t seed);
  std::vector<Touch> run();

  // The rest is for the running thread. What returns false has reported a fault, and leave must follow.
  Thread& thread() { return *thread_; }
  bool access(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  int barrier(bool vote, cclgen_cpu_site site, uintptr_t pc);
  void meet_warp(cclgen_cpu_exchange* exchange, cclgen_cpu_site site, uintptr_t pc);
  void fence();
  void use_dynamic_shared(uintptr_t start, size_t capacity, size_t bytes);
  bool shuffle(uint64_t* value, uint64_t mask, int lane_mask, int width, cclgen_cpu_site site, uintptr_t pc);
  bool fault(const char* rule, const std::string& message, const std::string& action, uintptr_t pc,
             cclgen_cpu_site site = {});
  [[noreturn]] void leave();

 private:
  struct Span {
    uintptr_t start = 0, bytes = 0;
    bool holds(uintptr_t address, size_t n) const {
      return address - start < bytes && n <= bytes - (address - start);
    }
  };
  struct SharedUse {
    uint64_t epoch;
    uint32_t thread;
    Use use;
    uintptr_t pc;
  };
  struct SharedByte {
    uint64_t block_epoch;  // of the last block that used it
    SharedUse writer, readers[2];
  };

  // check_grid.cpp
  static void thread_main();
  bool run_block();
  bool run_warp(Thread* lanes, unsigned count);
  void resume(Thread& thread);
  bool pass_barrier();
  void wait(Thread::State state, cclgen_cpu_site site, uintptr_t pc);
  Place place_of(const Thread& thread, const std::string& action, uintptr_t pc) const;
  Place waiting_place(const Thread& thread) const;

  // check_shuffle.cpp
  bool hand_written() const { return dynamic_shared_.start != 0; }
  bool pass_shuffle(Thread* lanes, unsigned count);
  void order_lanes(unsigned first_thread, uint64_t group, uint64_t after);

  // check_access.cpp
  void find_segments();
  bool is_variable(uintptr_t address, size_t bytes) const;
  Footprint* footprint_of(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  bool access_outside_arena(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  bool access_shared(std::vector<SharedByte>& uses, size_t offset, uintptr_t address, size_t bytes, Use use,
                     uintptr_t pc);
  bool report_race(const Footprint& footprint, uintptr_t address, size_t bytes, Use use, uintptr_t pc,
                   Rival rival);

  const cclgen_check_kernel& kernel_;
  const Place& launch_;
  uint64_t random_;
  unsigned block_threads_;
  Thread* threads_ = nullptr;
  Thread* thread_ = nullptr;
  Stacks* stacks_ = nullptr;
  Fiber scheduler_;
  Moment now_;
  bool stopped_ = false;

  unsigned accesses_left_ = 0;  // in the running thread's turn
  size_t race_budget_ = 2048;   // pages, which bounds the memory for kernel-race to 64 MiB
  std::deque<Footprint> footprints_;
  Footprint* recent_[128] = {};  // by a hash of the pc
  std::vector<Span> constants_;
  Span shared_, dynamic_shared_;
  size_t dynamic_bytes_ = 0;  // the launch's part of dynamic_shared_
  std::vector<SharedByte> shared_uses_, dynamic_uses_;
  std::vector<uint64_t> warp_clocks_;
  uint64_t last_fence_ = 0;
};

// The grid whose kernel code this system thread is in. It is null within the device's own code, which
// the linker may have given instrumented copies of library templates.
extern __thread Grid* running;

}  // namespace cclgen_check
