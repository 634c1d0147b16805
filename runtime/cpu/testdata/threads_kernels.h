// The kernels of threads.cu. A comment that names a scenario marks the line of its fault.
#ifdef __HIPCC__
#include <hip/hip_cooperative_groups.h>
#define WARP(name, ...) __##name(__VA_ARGS__)
#else
#include <cooperative_groups.h>
#define WARP(name, ...) __##name##_sync(0xffffffff, __VA_ARGS__)
#endif

namespace ops {
template <class T, int step = 1>
__global__ void __launch_bounds__(256) count(T* __restrict__ to, const T* base = nullptr, double offset = 0.5) {
  to[threadIdx.x] = (base ? *base : 0) + threadIdx.x * step + 2 * offset;
}
}  // namespace ops

__global__ void put(int* to, int value) { *to = value; }
__global__ void put(int* to, const char* text) { *to = text[0]; }

struct Big {
  int values[100];
};
__global__ void mixed(char c, int* to, Big big, double d) {
  big.values[0] += threadIdx.x;
  to[threadIdx.x] = c + big.values[0] + big.values[99] + d;
}

__global__ void number(int* to) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const dim3 size = blockDim;
  const int i = ((block * size.z + threadIdx.z) * size.y + threadIdx.y) * size.x + threadIdx.x;
  to[i] = i;
}

template <class T>
__device__ __forceinline__ T* dynamic() {
  extern __shared__ __align__(sizeof(T)) unsigned char bytes[];
  return reinterpret_cast<T*>(bytes);
}
extern __shared__ int outer[];

__global__ void reverse(int* to, bool barrier) {
  static __shared__ int twice[128];
  dynamic<int>()[threadIdx.x] = threadIdx.x + blockIdx.x;
  twice[threadIdx.x] = 2 * threadIdx.x;
  if (barrier) __syncthreads();
  to[blockIdx.x * 128 + threadIdx.x] = outer[127 - threadIdx.x] + twice[127 - threadIdx.x];
}

__global__ void shuffles(int* to) {
  const int lane = threadIdx.x % warpSize;
  double sum = lane;
#pragma unroll
  for (int d = warpSize / 2; d > 0; d /= 2) sum += WARP(shfl_down, sum, d);
  assert(WARP(shfl, sum, 0) == warpSize * (warpSize - 1) / 2);
  assert(WARP(shfl_up, lane, 3, 8) == (lane % 8 < 3 ? lane : lane - 3));
  assert(WARP(shfl_xor, lane, 5) == (lane ^ 5));
  assert(WARP(shfl, lane, 9, 8) == lane / 8 * 8 + 1);
  assert(__popcll(WARP(ballot, lane % 4 == 0)) == warpSize / 4);
  assert(WARP(any, lane == 7) && !WARP(all, lane != 7));
  if (lane < 5) assert(__activemask() == 31);
  const auto all = __activemask();
  assert(__popcll(all) == warpSize && __reduce_max_sync(all, lane) == warpSize - 1);
  assert(__ffsll(__match_any_sync(all, lane / 2)) == lane / 2 * 2 + 1);
  assert(__syncthreads_count(lane == 0) == 128 / warpSize);
  assert(__syncthreads_or(threadIdx.x == 99) && !__syncthreads_and(threadIdx.x != 99));
  namespace cg = cooperative_groups;
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  assert(cg::reduce(tile, int(tile.thread_rank()), cg::plus<int>()) == 28);
  if (lane >= 4) return;
  int four = 1 + WARP(shfl_down, 1, 2);
  four += WARP(shfl_down, four, 1);
  if (threadIdx.x == 0) to[blockIdx.x] = four;
}

// Reads what the thread `distance` away wrote, first through shared and then through global memory.
__global__ void neighbours(int* to, int distance, bool sync_shared, bool sync_global) {
  __shared__ int slots[128];
  slots[threadIdx.x] = threadIdx.x;
  if (sync_shared) __syncwarp();
  to[threadIdx.x] = slots[threadIdx.x ^ distance];
  if (sync_global) WARP(shfl_xor, 0, 1);
  to[128 + threadIdx.x] = to[threadIdx.x ^ distance];
}

__global__ void atomics(int* to, bool barrier) {
  __shared__ unsigned bins[4];
  if (threadIdx.x < 4) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicInc(&bins[threadIdx.x % 4], 1000);
  if (barrier) __syncthreads();
  if (threadIdx.x < 4) atomicAdd(to, bins[threadIdx.x]);
  atomicMax(to + 1, threadIdx.x);
  atomicAdd((float*)to + 2, 0.5);
  for (int seen = to[3], old = -1; old != seen;) seen = atomicCAS(to + 3, old = seen, seen + 2);
}

__global__ void wait_for_last(int* to) {
  if (threadIdx.x == 127) atomicExch(to, 1);
  while (threadIdx.x == 0 && atomicAdd(to, 0) == 0) continue;
}

__constant__ int scale[2] = {1, 1};
__device__ unsigned finished = 0, spare;

__global__ void last_block_sums(int* to, bool fence) {
  to[1 + blockIdx.x] = __ldg(&scale[1]) * blockIdx.x;
  if (fence) __threadfence();
  if (atomicAdd(&finished, 1) != gridDim.x - 1) return;
  for (unsigned i = 0; i < gridDim.x; ++i) to[0] += to[1 + i];
}

__device__ __noinline__ unsigned bits(unsigned x) {
  return __brev(x) + __clz(x) + __byte_perm(x, 0xab, 0x1141) + __funnelshift_r(x, x, 4) + __umulhi(x, 1u << 31);
}
__global__ void use_bits(int* to) { *to = bits(0x10); }

__global__ void diverge() {
  if (threadIdx.x < 16) __syncthreads();  // a divergent barrier
}
__global__ void read_absent() {
  if (threadIdx.x < 8) WARP(shfl_xor, 1, 8);  // a shuffle reads an absent lane
}
__global__ void insist() {
  assert(threadIdx.x != 3);  // a failed assertion
}
