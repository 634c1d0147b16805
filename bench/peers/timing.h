// What the peers share: they time as the harness does, and print one number.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

constexpr int kWarmups = 3;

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
