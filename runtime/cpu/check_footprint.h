//go:build cclgen_check

// What one launch has read and written of an allocation, and which of its threads did.
#pragma once

#include <algorithm>

#include "check_memory.h"

namespace cclgen_check {

// An epoch is the run of one block from one barrier to the next. In a hand-written kernel, a shuffle or
// fence starts one too. A stamp is a thread in an epoch.
struct Moment {
  static constexpr int thread_bits = 10;
  static constexpr uint32_t nobody = 0, several = ~0u;
  static constexpr uint32_t and_others = 1u << 31;  // marks a stamp that stands for more threads of its epoch

  uint64_t epoch = 0, block_epoch = 0;  // the current one, and the running block's first
  uint64_t barrier_epoch = 0;           // the first since the last barrier
  uint64_t acquired = 0;                // earlier ones are ordered by a fence and an atomic update
  uint32_t thread = 0;
  // For each thread and each lane of its warp, the epoch before which that lane's accesses are ordered.
  const uint64_t* warp_clocks = nullptr;
  uint32_t warp_size = 0;

  bool fits_stamp() const { return epoch < ~and_others >> thread_bits; }
  uint32_t stamp() const { return static_cast<uint32_t>(epoch) << thread_bits | thread; }
  static uint32_t thread_of(uint32_t stamp) { return stamp & ((1u << thread_bits) - 1); }
  static uint32_t epoch_of(uint32_t stamp) { return (stamp & ~and_others) >> thread_bits; }
  bool in_other_block(uint32_t stamp) const { return epoch_of(stamp) < block_epoch; }

  // Whether the running thread comes after what a thread of its block did in an epoch, by any means but
  // being that thread.
  bool follows(uint32_t other, uint64_t then) const {
    if (then < barrier_epoch || then < acquired) return true;
    return warp_clocks && other / warp_size == thread / warp_size &&
           then < warp_clocks[thread * warp_size + other % warp_size];
  }

  // Whether nothing orders the running thread after an earlier stamp.
  bool races_with(uint32_t other) const {
    if (other == nobody || other == several || other == stamp()) return false;
    if (in_other_block(other)) return epoch_of(other) >= acquired;
    return (thread_of(other) != thread || (other & and_others)) &&
           !follows(thread_of(other), epoch_of(other));
  }
};

// A swap is a compare-and-swap. The plain read that its loop starts with is no race.
enum class Use { read, write, atomic, swap };

inline bool is_atomic(Use use) { return use == Use::atomic || use == Use::swap; }

// The earlier side of a race, if stamp is not Moment::nobody.
struct Rival {
  uint32_t stamp = Moment::nobody;
  bool wrote = false;
};

class Footprint {
 public:
  // Threads are remembered for as many more pages as `budget` says; bytes always are.
  Footprint(std::shared_ptr<const Allocation> allocation, size_t* budget);

  const Allocation& allocation() const { return *allocation_; }
  bool holds(uintptr_t address, size_t bytes) const {
    return address - start_ < bytes_ && bytes <= bytes_ - (address - start_);
  }

  Rival record(uintptr_t address, size_t bytes, Use use, uintptr_t pc, const Moment& now);
  void append_touches(std::vector<Touch>& touches) const;

 private:
  static constexpr size_t page_bytes = 16 << 10, word_bytes = 4;

  struct Word {
    uint32_t reader, writer;
  };
  struct Page {
    uintptr_t first_pc[2];                 // of a read, and of a write
    uint64_t touched[page_bytes / 64][2];  // a bit for each byte read, and written
    std::unique_ptr<Word[]> words;
  };

  Page& page_at(size_t offset);
  Rival record_in_line(size_t offset, size_t bytes, Use use, uintptr_t pc, const Moment& now);

  std::shared_ptr<const Allocation> allocation_;
  uintptr_t start_;
  size_t bytes_;
  size_t* budget_;
  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace cclgen_check
