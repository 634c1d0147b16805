//go:build cclgen_check

// A running kernel. Its blocks run one after another, and the threads of a block are fibers.
#pragma once

#include <deque>

#include "check_fiber.h"
#include "check_footprint.h"

namespace cclgen_check {

struct Index {
  unsigned x, y, z;
};

// The return addresses of the instrumented functions that a thread is in, outermost first.
struct Calls {
  static constexpr unsigned capacity = 32;
  unsigned depth;
  uintptr_t returns[capacity];

  // pc, then its instrumented callers.
  std::vector<uintptr_t> stack_from(uintptr_t pc) const;
};

struct Thread {
  enum class State { fresh, ready, at_barrier, at_shuffle, exited };

  State state;
  uint32_t number;  // within the block
  Index index;
  char* stack;
  Fiber fiber;
  cclgen_cpu_site site;  // where it waits
  uintptr_t pc;
  struct {
    uint64_t mask;    // the lanes that take part; 0 in HIP, where those are the ones that come
    unsigned source;  // a lane
    uint64_t value, result;
  } shuffle;
  Calls calls;
};

class Grid {
 public:
  Grid(const cclgen_check_kernel& kernel, const Place& launch, uint64_t seed);
  std::vector<Touch> run();

  // The rest is for the running thread. What returns false has reported a fault, and leave must follow.
  Thread& thread() { return *thread_; }
  bool access(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  void barrier(cclgen_cpu_site site, uintptr_t pc);
  bool shuffle(uint64_t* value, uint64_t mask, int lane_mask, int width, cclgen_cpu_site site, uintptr_t pc);
  bool fault(const char* rule, const std::string& message, const std::string& action, uintptr_t pc);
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
  uint64_t partners(const Thread* lanes, unsigned count, unsigned lane) const;
  bool pass_shuffles(Thread* lanes, unsigned count);
  void report_shuffle(const Thread* lanes, unsigned count, unsigned lane) const;

  // check_access.cpp
  void find_segments();
  Footprint* footprint_of(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  bool access_outside_arena(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
  bool access_shared(uintptr_t address, size_t bytes, Use use, uintptr_t pc);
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
  Span shared_;
  std::vector<SharedByte> shared_bytes_;
};

// The grid whose kernel code this system thread is in. It is null within the device's own code, which
// the linker may have given instrumented copies of library templates.
extern __thread Grid* running;

}  // namespace cclgen_check

// threadIdx, blockIdx, blockDim and gridDim.
extern "C" {
extern __thread cclgen_check::Index cclgen_check_thread_index, cclgen_check_block_index;
extern __thread cclgen_check::Index cclgen_check_block_extent, cclgen_check_grid_extent;
}
