// Times a plain copy of BYTES on each of 2 threads, and prints the median of the slower thread in
// microseconds. Usage: copy BYTES ITERATIONS
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "timing.h"

namespace {

constexpr int kThreads = 2;

// Huge pages, as the cpu backend's own buffers have.
char* allocate(size_t bytes) {
  char* const memory = static_cast<char*>(std::aligned_alloc(2 << 20, bytes));
  if (memory == nullptr) std::abort();
  madvise(memory, bytes, MADV_HUGEPAGE);
  std::memset(memory, 1, bytes);
  return memory;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const size_t bytes = std::strtoull(argv[1], nullptr, 10);
  const int iterations = std::atoi(argv[2]);
  std::vector<double> times[kThreads];
  std::atomic<int> arrived{0};
  const auto work = [&](int thread) {
    char* const from = allocate(bytes);
    char* const to = allocate(bytes);
    for (int i = 0; i < kWarmups + iterations; ++i) {
      for (++arrived; arrived < (i + 1) * kThreads;) {
      }
      const double took = microseconds([&] { std::memcpy(to, from, bytes); });
      asm volatile("" : : "r"(to) : "memory");
      if (i >= kWarmups) times[thread].push_back(took);
    }
  };
  std::thread other(work, 1);
  work(0);
  other.join();
  for (int i = 0; i < iterations; ++i) times[0][i] = std::max(times[0][i], times[1][i]);
  print_median(times[0]);
}
