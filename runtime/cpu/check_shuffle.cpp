//go:build cclgen_check

// Shuffles. A lane waits until no lane of its warp can run, and then trades with those that came too.
#include "check_grid.h"

namespace cclgen_check {
namespace {

using State = Thread::State;

uint64_t first_lanes(unsigned count) { return ~uint64_t{0} >> (64 - count); }

}  // namespace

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
  thread_->shuffle = {mask, source < group_end ? source : lane, *value, 0};
  wait(State::at_shuffle, site, pc);
  *value = thread_->shuffle.result;
  return true;
}

// The lanes that wait in the same shuffle as one: in CUDA with the same mask, in HIP at the same line.
uint64_t Grid::partners(const Thread* lanes, unsigned count, unsigned lane) const {
  const Thread& one = lanes[lane];
  uint64_t found = 0;
  for (uint64_t left = (one.shuffle.mask ? one.shuffle.mask : ~uint64_t{0}) & first_lanes(count); left;
       left &= left - 1) {
    const Thread& other = lanes[__builtin_ctzll(left)];
    if (other.state == State::at_shuffle && other.shuffle.mask == one.shuffle.mask &&
        (one.shuffle.mask || other.site.line == one.site.line)) {
      found |= left & -left;
    }
  }
  return found;
}

// Completes each shuffle that has all its lanes. One that lacks some may get them once others go on.
bool Grid::pass_shuffles(Thread* lanes, unsigned count) {
  bool passed = false;
  unsigned stuck = 0;
  uint64_t seen = 0;
  for (unsigned lane = 0; lane < count; ++lane) {
    if (lanes[lane].state != State::at_shuffle || (seen >> lane & 1)) continue;
    const uint64_t group = partners(lanes, count, lane);
    seen |= group;
    bool whole = (lanes[lane].shuffle.mask & first_lanes(count) & ~group) == 0;
    if (!whole) stuck = lane;
    for (uint64_t left = group; whole && left; left &= left - 1) {
      whole = group >> lanes[__builtin_ctzll(left)].shuffle.source & 1;
      if (!whole) stuck = __builtin_ctzll(left);
    }
    for (uint64_t left = group; whole && left; left &= left - 1) {
      Thread& member = lanes[__builtin_ctzll(left)];
      member.shuffle.result = lanes[member.shuffle.source].shuffle.value;
      member.state = State::ready;
    }
    passed |= whole;
  }
  if (!passed) report_shuffle(lanes, count, stuck);
  return passed;
}

void Grid::report_shuffle(const Thread* lanes, unsigned count, unsigned lane) const {
  const uint64_t mask = lanes[lane].shuffle.mask;
  const uint64_t absent = mask & first_lanes(count) & ~partners(lanes, count, lane);
  const unsigned other = absent ? __builtin_ctzll(absent) : lanes[lane].shuffle.source;
  std::vector<Place> places{waiting_place(lanes[lane])};
  if (other < count) places.push_back(waiting_place(lanes[other]));
  places.push_back(launch_);
  report("bad-shuffle",
         absent
             ? format("lane %u is in a shuffle's mask 0x%08x, but does not come to a shuffle with that mask",
                      other, static_cast<unsigned>(mask))
             : format("lane %u reads from lane %u, which takes no part in the shuffle", lane, other),
         std::move(places));
}

}  // namespace cclgen_check
