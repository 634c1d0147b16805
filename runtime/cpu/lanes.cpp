//go:build ignore

#include "lanes.h"

#include <cinttypes>
#include <cstdio>

__thread cclgen_device::Index cclgen_check_thread_index, cclgen_check_block_index;
__thread cclgen_device::Index cclgen_check_block_extent, cclgen_check_grid_extent;

namespace cclgen_device {

using std::to_string;

std::string broken_limit(const cclgen_check_kernel& kernel) {
  const cclgen_cpu_launch_shape& shape = kernel.shape;
  const bool hip = kernel.warp_size == 64;
  const unsigned max_grid[] = {0x7fffffff, 65535, 65535};
  const unsigned max_block[] = {1024, 1024, hip ? 1024u : 64u};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string in = std::string(" in ") + "xyz"[axis];
    const uint64_t grid = shape.grid[axis], block = shape.block[axis];
    if (grid == 0 || block == 0) return "the extent" + in + " is 0; skip a launch that has no work";
    if (grid > max_grid[axis]) return "a grid has at most " + to_string(max_grid[axis]) + " blocks" + in;
    if (block > max_block[axis]) return "a block has at most " + to_string(max_block[axis]) + " threads" + in;
    if (hip && (grid * block) >> 32) return "a HIP grid has fewer than 2^32 threads" + in;
  }
  if (shape.block[0] * shape.block[1] * shape.block[2] > max_threads)
    return "a block has at most 1024 threads";
  const size_t max_shared = (hip ? 64 : 48) << 10;
  if (shape.shared_bytes > max_shared) {
    return "a block has at most " + to_string(max_shared) + " bytes of shared memory, not " +
           to_string(shape.shared_bytes);
  }
  return "";
}

// The lanes that wait in the same shuffle as one: with the same mask, or without one at the same line.
uint64_t Warp::partners(unsigned lane) const {
  const Lane& one = *lanes_[lane];
  const uint64_t mask = one.exchange.mask;
  uint64_t found = 0;
  for (uint64_t left = mask ? mask & waiting_ : waiting_; left; left &= left - 1) {
    const Lane& other = *lanes_[__builtin_ctzll(left)];
    if (other.exchange.mask == mask && (mask || other.site.line == one.site.line)) found |= left & -left;
  }
  return found;
}

// Returns a member that reads from outside its group, or -1. One that may miss its source still waits
// for a lane that is expected.
int Warp::reader_of_absent(uint64_t group, uint64_t expected) const {
  for (uint64_t left = group; left; left &= left - 1) {
    const cclgen_cpu_exchange& exchange = lanes_[__builtin_ctzll(left)]->exchange;
    const uint64_t source = uint64_t{1} << exchange.source;
    if (!(group & source) && (!exchange.may_miss || (expected & source))) return __builtin_ctzll(left);
  }
  return -1;
}

// Lanes without masks that have parted mostly meet again further down, so the earliest line goes first.
uint64_t Warp::choose(uint64_t expected) const {
  uint64_t earliest = 0;
  for (uint64_t left = waiting_; left;) {
    const unsigned lane = __builtin_ctzll(left);
    const uint64_t group = partners(lane);
    left &= ~group;
    if (unnamed(lane, group) || reader_of_absent(group, expected) >= 0) continue;
    if (lanes_[lane]->exchange.mask) return group;
    if (!earliest || lanes_[lane]->site.line < lanes_[__builtin_ctzll(earliest)]->site.line) earliest = group;
  }
  return earliest;
}

uint64_t Warp::pass() {
  uint64_t group = choose(waiting_), ballot = 0;
  if (!group) group = choose(0);
  for (uint64_t left = group; left; left &= left - 1) {
    if (lanes_[__builtin_ctzll(left)]->exchange.value) ballot |= left & -left;
  }
  for (uint64_t left = group; left; left &= left - 1) {
    Lane& member = *lanes_[__builtin_ctzll(left)];
    cclgen_cpu_exchange& exchange = member.exchange;
    exchange.result = group >> exchange.source & 1 ? lanes_[exchange.source]->exchange.value : ~uint64_t{0};
    exchange.group = group;
    exchange.ballot = ballot;
    member.state = Lane::State::ready;
  }
  return group;
}

Warp::Stuck Warp::stuck() const {
  unsigned lane = __builtin_ctzll(waiting_);
  const uint64_t group = partners(lane);
  char message[128];
  if (const uint64_t absent = unnamed(lane, group)) {
    const unsigned other = __builtin_ctzll(absent);
    std::snprintf(message, sizeof message,
                  "lane %u is in a shuffle's mask 0x%08" PRIx64
                  ", but does not come to a shuffle with that mask",
                  other, lanes_[lane]->exchange.mask);
    return {lane, other, message};
  }
  lane = reader_of_absent(group, 0);
  const unsigned other = lanes_[lane]->exchange.source;
  std::snprintf(message, sizeof message, "lane %u reads from lane %u, which takes no part in the shuffle",
                lane, other);
  return {lane, other, message};
}

}  // namespace cclgen_device
