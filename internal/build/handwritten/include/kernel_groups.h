// Cooperative groups: the block, and tiles within a warp. internal/build/handwritten names the others as unsupported.
#pragma once

#include "kernel_warp.h"

namespace cooperative_groups {

using cclgen_cpu::Site;

struct thread_block {
  static void sync(Site site = {}) { __syncthreads(site); }
  static unsigned thread_rank() { return cclgen_kernel::thread_number(); }
  static unsigned size() { return cclgen_kernel::block_threads(); }
  static unsigned num_threads() { return size(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

template <unsigned width, class Parent = void>
class thread_block_tile {
  static_assert(width > 0 && (width & (width - 1)) == 0, "a tile's size is a power of two");
  static_assert(width <= warpSize, "the cpu backend does not model a tile that is wider than a warp");
  using Lanes = cclgen_kernel::Lanes;

 public:
  explicit thread_block_tile(unsigned parent_size) : parent_size_(parent_size) {}

  static constexpr unsigned size() { return width; }
  static constexpr unsigned num_threads() { return width; }
  static unsigned thread_rank() { return cclgen_kernel::lane() % width; }
  unsigned meta_group_rank() const { return cclgen_kernel::thread_number() % parent_size_ / width; }
  unsigned meta_group_size() const { return (parent_size_ + width - 1) / width; }

  static void sync(Site site = {}) { __syncwarp(mask(), site); }
  static Lanes ballot(int yes, Site site = {}) { return __ballot_sync(mask(), yes, site) >> first_lane(); }
  static int any(int yes, Site site = {}) { return __any_sync(mask(), yes, site); }
  static int all(int yes, Site site = {}) { return __all_sync(mask(), yes, site); }

#define CCLGEN_TILE_SHUFFLE(name)                                \
  template <class T>                                             \
  static T name(T value, unsigned operand, Site site = {}) {     \
    return __##name##_sync(mask(), value, operand, width, site); \
  }
  CCLGEN_TILE_SHUFFLE(shfl)
  CCLGEN_TILE_SHUFFLE(shfl_up)
  CCLGEN_TILE_SHUFFLE(shfl_down)
  CCLGEN_TILE_SHUFFLE(shfl_xor)
#undef CCLGEN_TILE_SHUFFLE

 private:
  static unsigned first_lane() { return cclgen_kernel::lane() - thread_rank(); }
  static Lanes mask() { return ~Lanes{0} >> (warpSize - width) << first_lane(); }

  unsigned parent_size_;
};

inline thread_block this_thread_block() { return {}; }

template <unsigned width, class Parent>
thread_block_tile<width> tiled_partition(const Parent& parent) {
  return thread_block_tile<width>(parent.size());
}

template <class Group>
void sync(const Group& group, Site site = {}) {
  group.sync(site);
}

template <unsigned width, class T, class Combine>
T reduce(const thread_block_tile<width>& tile, T value, Combine combine, Site site = {}) {
  for (unsigned distance = width / 2; distance > 0; distance /= 2) {
    value = combine(value, tile.shfl_xor(value, distance, site));
  }
  return value;
}

#define CCLGEN_COMBINER(name, combined)               \
  template <class T>                                  \
  struct name {                                       \
    T operator()(T a, T b) const { return combined; } \
  };
CCLGEN_COMBINER(plus, a + b)
CCLGEN_COMBINER(less, (b < a ? b : a))
CCLGEN_COMBINER(greater, (a < b ? b : a))
CCLGEN_COMBINER(bit_and, (a & b))
CCLGEN_COMBINER(bit_or, a | b)
CCLGEN_COMBINER(bit_xor, a ^ b)
#undef CCLGEN_COMBINER

}  // namespace cooperative_groups
