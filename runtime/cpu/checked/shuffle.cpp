//go:build ignore

// Shuffles, and the order that they and fences put a kernel's accesses in.
#include "grid.h"

namespace cclgen_check {

bool Grid::shuffle(uint64_t* value, uint64_t mask, int lane_mask, int width, cclgen_cpu_site site,
                   uintptr_t pc) {
  const int lane = thread_->number & (kernel_.warp_size - 1);
  if (width < 1 || width > kernel_.warp_size || (width & (width - 1)) != 0) {
    return fault(
        "bad-shuffle",
        format("a shuffle's width is %d, but must be a power of two up to %d", width, kernel_.warp_size),
        "shuffle", pc);
  }
  if (kernel_.warp_size == 32 && !(mask >> lane & 1)) {
    return fault("bad-shuffle",
                 format("lane %d is not in its shuffle's mask 0x%08x", lane, static_cast<unsigned>(mask)),
                 "shuffle", pc);
  }
  // A lane may read from an earlier group of `width` lanes, but gets its own value for a later one.
  const unsigned source = lane ^ lane_mask, group_end = (lane | (width - 1)) + 1;
  cclgen_cpu_exchange exchange{mask, source < group_end ? source : lane, false, *value, 0, 0, 0};
  meet_warp(&exchange, site, pc);
  *value = exchange.result;
  return true;
}

void Grid::meet_warp(cclgen_cpu_exchange* exchange, cclgen_cpu_site site, uintptr_t pc) {
  thread_->exchange = *exchange;
  wait(Thread::State::at_shuffle, site, pc);
  *exchange = thread_->exchange;
}

// What a shift brings in from a lane that takes no part is undefined.
void Grid::note_absent_source(cclgen_cpu_exchange* exchange, uintptr_t pc) {
  if (is_new_leftover_read(pc)) {
    Place source = launch_;
    source.what = "its launch";
    note_leftover_read(fresh_origin(source, nullptr), "shuffle from a lane that takes no part", pc);
  }
  for (size_t byte = 0; fills(pc) && byte < sizeof exchange->result; ++byte)
    exchange->result = exchange->result << 8 | trial_->filler.at(thread_->number * 8 + byte);
}

// Generated kernels are held to more than the vendors ask: they name no lane that has exited, and
// count on no shuffle to order their accesses.
bool Grid::pass_shuffle(Thread* lanes, unsigned count) {
  cclgen_device::Warp warp(lanes, count, !hand_written());
  if (const uint64_t group = warp.pass()) {
    if (hand_written()) order_lanes(lanes->number, group, group | warp.exited());
    return true;
  }
  const auto stuck = warp.stuck();
  std::vector<Place> places{waiting_place(lanes[stuck.lane])};
  if (stuck.other < count) places.push_back(waiting_place(lanes[stuck.other]));
  places.push_back(launch_);
  return stop("bad-shuffle", stuck.message, std::move(places));
}

// A group's members now come after all that the lanes `after` have done, or came after.
void Grid::order_lanes(unsigned first_thread, uint64_t group, uint64_t after) {
  const unsigned width = kernel_.warp_size;
  warp_clocks_.resize(block_threads_ * width);
  now_.warp_clocks = warp_clocks_.data();
  now_.warp_size = width;
  ++now_.epoch;
  const auto clock_of = [&](uint64_t lanes) {
    return &warp_clocks_[(first_thread + __builtin_ctzll(lanes)) * width];
  };
  uint64_t joined[64];
  for (unsigned lane = 0; lane < width; ++lane) {
    joined[lane] = after >> lane & 1 ? now_.epoch : 0;
    for (uint64_t left = group; left && joined[lane] != now_.epoch; left &= left - 1) {
      joined[lane] = std::max(joined[lane], clock_of(left)[lane]);
    }
  }
  for (uint64_t left = group; left; left &= left - 1) std::copy_n(joined, width, clock_of(left));
}

// Which atomic update answers which fence is not tracked, so a race may be missed but is never made up.
void Grid::fence() { last_fence_ = ++now_.epoch; }

}  // namespace cclgen_check
