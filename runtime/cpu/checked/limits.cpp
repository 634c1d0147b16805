//go:build ignore

// The vendors' limits on the shape of a launch.
#include "../lanes.h"
#include "memory.h"

namespace cclgen_check {

bool within_limits(const cclgen_check_kernel& kernel, const Place& launch) {
  const cclgen_cpu_launch_shape& shape = kernel.shape;
  const std::string limit = cclgen_device::broken_limit(kernel);
  if (limit.empty()) return true;
  report("launch-limits",
         format("a kernel is launched with grid (%u, %u, %u) and block (%u, %u, %u), but %s", shape.grid[0],
                shape.grid[1], shape.grid[2], shape.block[0], shape.block[1], shape.block[2], limit.c_str()),
         {launch});
  return false;
}

}  // namespace cclgen_check
