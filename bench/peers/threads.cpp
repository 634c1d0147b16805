// Times a bare loop on each of 2 threads, and prints the median of the slower thread in microseconds.
// Usage: threads copy|reduce_scatter BYTES ITERATIONS
#include <atomic>
#include <cstring>
#include <string>
#include <thread>

#include "timing.h"

namespace {

constexpr int kThreads = 2;

// Spins until both threads have come, so that they leave together.
void barrier() {
  static std::atomic<int> arrived{0};
  thread_local int awaited = 0;
  awaited += kThreads;
  for (++arrived; arrived < awaited;) {
  }
}

void add(float* __restrict own, const float* __restrict other, size_t count) {
  for (size_t i = 0; i < count; ++i) own[i] += other[i];
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const bool copies = std::string(argv[1]) == "copy";
  const size_t count = std::strtoull(argv[2], nullptr, 10) / sizeof(float), half = count / kThreads;
  const int iterations = std::atoi(argv[3]);
  std::vector<double> times[kThreads];
  float* data[kThreads];
  std::atomic<int> wrong{0};
  const auto work = [&](int rank) {
    const float* const input = allocate_ones(count);
    float* const own = data[rank] = allocate_ones(count);
    const auto write_input = [&] { std::memcpy(own, input, count * sizeof(float)); };
    const auto reduce = [&] { add(own + rank * half, data[1 - rank] + rank * half, half); };
    for (int i = 0; i < kWarmups + iterations; ++i) {
      if (!copies) write_input();
      barrier();
      barrier();  // the first takes up the threads' different waits
      const double took = copies ? microseconds(write_input) : microseconds(reduce);
      barrier();
      if (i >= kWarmups) times[rank].push_back(took);
    }
    if (own[(rank + 1) * half - 1] != (copies ? 1.0f : 2.0f)) ++wrong;
  };
  std::thread threads[kThreads];
  for (int rank = 0; rank < kThreads; ++rank) {
    threads[rank] = std::thread([&, rank] {
      bind_to_core(rank);
      work(rank);
    });
  }
  for (std::thread& thread : threads) thread.join();
  if (wrong > 0) return 1;
  for (int i = 0; i < iterations; ++i) times[0][i] = std::max(times[0][i], times[1][i]);
  print_median(times[0]);
}
