//go:build cclgen_check

// The vendors' limits on the shape of a launch.
#include "check_memory.h"

namespace cclgen_check {
namespace {

// Returns the limit that a launch breaks, or nothing.
std::string broken_limit(const cclgen_cpu_launch_shape& shape, bool hip) {
  const unsigned max_grid[] = {0x7fffffff, 65535, 65535};
  const unsigned max_block[] = {1024, 1024, hip ? 1024u : 64u};
  for (int axis = 0; axis < 3; ++axis) {
    const char name = "xyz"[axis];
    const uint64_t grid = shape.grid[axis], block = shape.block[axis];
    if (grid == 0 || block == 0) return format("the extent in %c is 0; skip a launch that has no work", name);
    if (grid > max_grid[axis]) return format("a grid has at most %u blocks in %c", max_grid[axis], name);
    if (block > max_block[axis]) return format("a block has at most %u threads in %c", max_block[axis], name);
    if (hip && (grid * block) >> 32) return format("a HIP grid has fewer than 2^32 threads in %c", name);
  }
  if (shape.block[0] * shape.block[1] * shape.block[2] > 1024) return "a block has at most 1024 threads";
  const size_t max_shared = (hip ? 64 : 48) << 10;
  if (shape.shared_bytes > max_shared) {
    return format("a block has at most %zu bytes of shared memory, not %zu", max_shared, shape.shared_bytes);
  }
  return "";
}

}  // namespace

bool within_limits(const cclgen_check_kernel& kernel, const Place& launch) {
  const cclgen_cpu_launch_shape& shape = kernel.shape;
  const std::string limit = broken_limit(shape, kernel.warp_size == 64);
  if (limit.empty()) return true;
  report("launch-limits",
         format("a kernel is launched with grid (%u, %u, %u) and block (%u, %u, %u), but %s", shape.grid[0],
                shape.grid[1], shape.grid[2], shape.block[0], shape.block[1], shape.block[2], limit.c_str()),
         {launch});
  return false;
}

}  // namespace cclgen_check
