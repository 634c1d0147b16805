// Bookkeeping shared by the parts of the device.
#pragma once

namespace cclgen_device {

// resource is one of CCLGEN_CPU_COMMUNICATORS and its siblings.
void add_to_count(int resource, int made, int live);
inline void count_made(int resource) { add_to_count(resource, 1, 1); }
inline void count_released(int resource) { add_to_count(resource, 0, -1); }

// CUDA's code for a failed launch, after which every call fails.
constexpr int stopped_error = 719;

// Keeps error as the calling thread's last, and returns it.
int fail(int error);

}  // namespace cclgen_device
