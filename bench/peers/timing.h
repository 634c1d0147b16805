// What the peers share: they allocate and time as the harness does, and print one number.
#pragma once

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kWarmups = 3;

// Returns floats that are all 1, on huge pages as the cpu backend's buffers are.
inline float* allocate_ones(size_t count) {
  constexpr size_t huge_page = 2 << 20;
  const size_t bytes = (count * sizeof(float) + huge_page - 1) / huge_page * huge_page;
  float* const memory = static_cast<float*>(std::aligned_alloc(huge_page, bytes));
  if (memory == nullptr) std::abort();
  madvise(memory, bytes, MADV_HUGEPAGE);
  std::fill_n(memory, count, 1.0f);
  return memory;
}

// Binds the calling thread to the rank's own among the cores that it may use.
inline void bind_to_core(int rank) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  int to_skip = rank % CPU_COUNT(&cores);
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &cores) && to_skip-- != 0) CPU_CLR(core, &cores);
  }
  sched_setaffinity(0, sizeof cores, &cores);
}

template <typename Work>
double microseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

inline void print_median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  std::printf("%.3f\n", (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2);
}
