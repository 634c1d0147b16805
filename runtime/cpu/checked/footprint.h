// What one launch has read and written of an allocation, and which of its threads did.
#pragma once

#include <algorithm>

#include "memory.h"

namespace cclgen_check {

using Stamp = uint64_t;

// An epoch is the run of one block from one barrier to the next. In a hand-written kernel, a shuffle or
// fence starts one too. A stamp is a thread in an epoch.
struct Moment {
  static constexpr int thread_bits = 10;
  static constexpr Stamp nobody = 0;
  static constexpr Stamp and_others = Stamp{1} << 63;  // marks a stamp that stands for more threads of its epoch

  uint64_t epoch = 0, block_epoch = 0;  // the current one, and the running block's first
  uint64_t barrier_epoch = 0;           // the first since the last barrier
  uint64_t acquired = 0;                // earlier ones are ordered by a fence and an atomic update
  uint32_t thread = 0;
  // For each thread and each lane of its warp, the epoch before which that lane's accesses are ordered.
  const uint64_t* warp_clocks = nullptr;
  uint32_t warp_size = 0;

  Stamp stamp() const { return epoch << thread_bits | thread; }
  static uint32_t thread_of(Stamp stamp) { return stamp & ((1u << thread_bits) - 1); }
  static uint64_t epoch_of(Stamp stamp) { return (stamp & ~and_others) >> thread_bits; }
  bool in_other_block(Stamp stamp) const { return epoch_of(stamp) < block_epoch; }

  // Whether the running thread comes after what a thread of its block did in an epoch, by any means but
  // being that thread.
  bool follows(uint32_t other, uint64_t then) const {
    if (then < barrier_epoch || then < acquired) return true;
    return warp_clocks && other / warp_size == thread / warp_size &&
           then < warp_clocks[thread * warp_size + other % warp_size];
  }

  // Whether nothing orders the running thread after an earlier stamp.
  bool races_with(Stamp other) const {
    if (other == nobody || other == stamp()) return false;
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
  Stamp stamp = Moment::nobody;
  Use use = Use::read;
};

// What a trial puts in the place of leftovers: a byte, or else noise.
struct Filler {
  int byte;
  unsigned char at(uintptr_t address) const { return byte >= 0 ? byte : address * 0x9e3779b97f4a7c15 >> 56; }
};

// Its methods throw std::bad_alloc when the machine has no memory for the records.
class Footprint {
 public:
  explicit Footprint(std::shared_ptr<const Allocation> allocation);

  const Allocation& allocation() const { return *allocation_; }
  bool holds(uintptr_t address, size_t bytes) const {
    return address - start_ < bytes_ && bytes <= bytes_ - (address - start_);
  }

  Rival record(uintptr_t address, size_t bytes, Use use, uintptr_t pc, const Moment& now);
  void append_touches(std::vector<Touch>& touches) const;

  // Whether some of the bytes hold leftovers that the launch has not replaced.
  bool has_leftovers(uintptr_t address, size_t bytes) { return had_gaps_ && find_leftovers(address, bytes); }
  void fill_leftovers(uintptr_t address, size_t bytes, Filler filler);

  // Puts back what the launch has written or filled.
  void undo() const;

  const bool was_spoiled;  // before the launch
  bool raced = false;

 private:
  static constexpr size_t page_bytes = 16 << 10, line_bytes = 64;

  // Each mask has a bit for each byte.
  struct Line {
    uint64_t used[4];  // by Use
    uint64_t leftovers, changed;
  };
  // Of several readers or updaters, a cell remembers one that a later thread is least likely to follow.
  enum Role { reader, writer, updater, last_updater, roles };
  struct Page {
    uintptr_t first_pc[4];  // by Use
    Line lines[page_bytes / line_bytes];
    std::unique_ptr<char[]> before;
    unsigned cell_shift = 4;  // cells shrink until every access covers whole ones
    std::unique_ptr<Stamp[]> cells[roles];

    Stamp* stamps(Role role);
    void split_cells(unsigned shift);
  };

  // Calls visit(page, offset in the allocation, bytes, their mask) for each part of a range in one line.
  template <class Visit>
  void each_line(uintptr_t address, size_t bytes, Visit visit);
  Page& new_page(size_t index);
  void note_change(Page& page, size_t offset, uint64_t mask);
  bool find_leftovers(uintptr_t address, size_t bytes);
  static Rival record_cell(Page& page, size_t cell, Use use, const Moment& now);

  std::shared_ptr<const Allocation> allocation_;
  uintptr_t start_;
  size_t bytes_;
  bool had_gaps_;
  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace cclgen_check
