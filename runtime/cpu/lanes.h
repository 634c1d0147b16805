// How the threads of a block wait for each other, on the fast and on the checked device.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>

#include "cclgen_check.h"
#include "cclgen_threads.h"

namespace cclgen_device {

struct Index {
  unsigned x, y, z;
};

inline Index index_of(uint64_t number, const unsigned (&extent)[3]) {
  return {static_cast<unsigned>(number % extent[0]), static_cast<unsigned>(number / extent[0] % extent[1]),
          static_cast<unsigned>(number / extent[0] / extent[1])};
}

constexpr unsigned max_threads = 1024;

// Returns the vendor's limit that a launch breaks, or nothing.
std::string broken_limit(const cclgen_check_kernel& kernel);

struct Lane {
  enum class State { fresh, ready, at_barrier, at_shuffle, exited };

  State state;
  cclgen_cpu_site site;  // where it waits
  cclgen_cpu_exchange exchange;

  // Barriers are told apart by their source lines, since the compiler may copy one.
  bool at_barrier_with(const Lane& other) const {
    return state == State::at_barrier && site.line == other.site.line &&
           (site.file == other.site.file || std::strcmp(site.file, other.site.file) == 0);
  }
};

// A barrier that some of a block's threads wait at, while none can run.
template <class Thread>
struct Barrier {
  Barrier(Thread* threads, unsigned count) : begin(threads), end(threads + count) {
    first = std::find_if(begin, end, [](const Lane& t) { return t.state == Lane::State::at_barrier; });
    absent = std::find_if_not(begin, end, [&](const Lane& t) { return t.at_barrier_with(*first); });
  }

  bool diverges() const { return absent != end; }

  std::string describe() const {
    const auto present = std::count_if(begin, end, [&](const Lane& t) { return t.at_barrier_with(*first); });
    return "only " + std::to_string(present) + " of a block's " + std::to_string(end - begin) +
           " threads reach a __syncthreads; another " +
           (absent->state == Lane::State::exited ? "has left the kernel" : "waits at a different one");
  }

  // Each thread's result is the sum of their values.
  void pass() {
    uint64_t votes = 0;
    for (Thread* thread = begin; thread != end; ++thread) votes += thread->exchange.value;
    for (Thread* thread = begin; thread != end; ++thread) {
      thread->exchange.result = votes;
      thread->state = Lane::State::ready;
    }
  }

  Thread *begin, *end, *first, *absent;
};

// A warp none of whose lanes can run. Those that wait in a shuffle trade with those that came too.
class Warp {
 public:
  // Unless strict, a mask may name lanes that have exited.
  template <class Thread>
  Warp(Thread* threads, unsigned count, bool strict) {
    for (unsigned i = 0; i < count; ++i) {
      lanes_[i] = threads + i;
      if (threads[i].state == Lane::State::at_shuffle) waiting_ |= uint64_t{1} << i;
      if (strict || threads[i].state != Lane::State::exited) needed_ |= uint64_t{1} << i;
    }
  }

  // Completes one shuffle and returns its lanes, or 0 if none can. One that lacks lanes may get them
  // once others go on.
  uint64_t pass();
  uint64_t exited() const { return ~needed_; }

  // After pass has failed: a lane that is stuck, the lane that it lacks, and why.
  struct Stuck {
    unsigned lane, other;
    std::string message;
  };
  Stuck stuck() const;

 private:
  uint64_t partners(unsigned lane) const;
  uint64_t unnamed(unsigned lane, uint64_t group) const {
    return lanes_[lane]->exchange.mask & needed_ & ~group;
  }
  int reader_of_absent(uint64_t group, uint64_t expected) const;
  uint64_t choose(uint64_t expected) const;

  Lane* lanes_[64];
  uint64_t waiting_ = 0, needed_ = 0;
};

}  // namespace cclgen_device

// threadIdx, blockIdx, blockDim and gridDim.
extern "C" {
extern __thread cclgen_device::Index cclgen_check_thread_index, cclgen_check_block_index;
extern __thread cclgen_device::Index cclgen_check_block_extent, cclgen_check_grid_extent;
}
