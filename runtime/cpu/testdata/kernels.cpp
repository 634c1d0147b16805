// Kernels for the checked device. Without arguments it lists each scenario with the rule that it breaks.
// Given a name and a seed it runs that one, and prints the findings.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#ifdef HIP_DIALECT
#include <hip/hip_runtime.h>
#define API(name) hip##name
#define ONLY_CUDA(rule) "none"
#define SHUFFLE(mask, ...) (static_cast<void>(mask), __shfl_xor(__VA_ARGS__))
#else
#include <cuda_runtime.h>
#define API(name) cuda##name
#define ONLY_CUDA(rule) rule
#define SHUFFLE(mask, ...) __shfl_xor_sync(mask, __VA_ARGS__)
#endif

namespace {

constexpr int kCount = 1024;
API(Stream_t) stream;
int* data;    // kCount ones on the device
int* pinned;  // kCount on the host

void expect(bool condition) {
  if (!condition) std::abort();
}

template <class... Parameters, class... Arguments>
void run(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments) {
  cclgen_cpu::launch({}, kernel, grid, block, 0, stream, arguments...);
  API(StreamSynchronize)(stream);
}

int* allocate() {
  int* block = nullptr;
  API(Malloc)(&block, kCount * sizeof(int));
  return block;
}

struct alignas(16) Pack {
  int lanes[4];
};

__device__ int id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void fill(int* to, int value) { to[id()] = value; }
__global__ void copy(int* to, const int* from) { to[id()] = from[id()]; }
__global__ void copy_pack(int* to, const int* from) { *(Pack*)to = *(const Pack*)from; }
__global__ void copy_bytes(int* to, const int* from, size_t bytes) { memcpy(to, from, bytes); }
__global__ void clear(int* to) { memset(to, 0, 64); }
__global__ void write_first(int* to) { *to = id(); }
__global__ void double_bytes(char* bytes) { bytes[id()] *= 2; }
__global__ void count(int* total) { atomicAdd((unsigned long long*)total, 1); }
__global__ void nothing() {}

__global__ void reverse(int* values, bool barrier) {
  const int value = values[blockDim.x - 1 - threadIdx.x];
  if (barrier) __syncthreads();
  values[threadIdx.x] = value + 1;
}

// The writer is itself a reader, and may be the first or the last.
__global__ void read_then_write(int* value, unsigned writer) {
  const int seen = SHUFFLE(3u, *value, 1, 2);
  if (threadIdx.x == writer) *value = seen + 1;
}

__global__ void add_up(int* to, const int* from, int times) {
  for (int i = 0; i < times + id(); ++i) to[id()] += from[i];
  const int others = SHUFFLE(~0u, to[id()], 1);
  to[id()] = others;
}

__global__ void sum_rows(const int* rows, int* sums, int dropped_barrier) {
  __shared__ int of_warp[8];
  for (int row = blockIdx.x; row < 4; row += gridDim.x) {
    int sum = rows[row * 256 + threadIdx.x] * threadIdx.x;
    for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += SHUFFLE(~0u, sum, distance);
    if (threadIdx.x % warpSize == 0) of_warp[threadIdx.x / warpSize] = sum;
    if (dropped_barrier != 1) __syncthreads();
    for (int w = 1; threadIdx.x == 0 && w < 256 / warpSize; ++w) sum += of_warp[w];
    if (dropped_barrier != 2) __syncthreads();
    if (threadIdx.x == 0) sums[row] = sum;
  }
}

__global__ void swap_shared(int* old, int index) {
  __shared__ int slots[4];
  old[blockIdx.x] = slots[index];
  slots[index] = 7;
}

__global__ void leave_early() {
  if (threadIdx.x == 5) return;
  __syncthreads();
}

__global__ void two_barriers() {
  if (threadIdx.x < 64) {
    __syncthreads();
  } else {
    __syncthreads();
  }
}

// Row y of 8 threads shuffles y times.
__global__ void uneven_rows(int* to) {
  int value = threadIdx.x;
  for (unsigned i = 0; i < threadIdx.y; ++i) value += SHUFFLE(0xffu << threadIdx.y * 8, value, 1, 8);
  to[threadIdx.y * 8 + threadIdx.x] = value;
}

__global__ void shuffle_below(unsigned lanes, unsigned mask, int distance, int width) {
  if (threadIdx.x < lanes) SHUFFLE(mask, 1, distance, width);
}

struct Scenario {
  const char* name;
  const char* rule;
  void (*body)();
};

#include "kernels_scenarios.h"

void check(const Scenario& scenario, int seed) {
  cclgen_check_begin(2, seed, 0);
  API(SetDevice)(0);
  API(StreamCreateWithFlags)(&stream, API(StreamNonBlocking));
  data = allocate();
  cclgen_cpu_malloc_host(reinterpret_cast<void**>(&pinned), kCount * sizeof(int), cclgen_cpu::Site{});
  run(fill, 4, 256, data, 1);
  scenario.body();
  API(Free)(data);
  cclgen_cpu_free_host(pinned, cclgen_cpu::Site{});
  API(StreamDestroy)(stream);
  cclgen_check_end();
  std::puts(cclgen_check_findings());
}

}  // namespace

int main(int argc, char** argv) {
  for (const Scenario& scenario : scenarios) {
    if (argc < 3) {
      std::printf("%s\t%s\n", scenario.name, scenario.rule);
    } else if (std::strcmp(argv[1], scenario.name) == 0) {
      check(scenario, std::atoi(argv[2]));
    }
  }
}
