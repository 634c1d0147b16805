// Kernels that each break a rule, and one that keeps them all. Both vendors' compilers take this file.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

namespace planted_detail {

template <typename T>
__device__ T load(const T* from) {
  return *from;
}
template <typename T>
__device__ void store(T* into, T value) {
  *into = value;
}

struct alignas(16) Pack {
  float lanes[4];
};

__global__ void __launch_bounds__(256) divides_each_row(const Pack* x, Pack* out, long rows, long n, long period) {
  for (long row = blockIdx.x; row < rows; row += gridDim.x) {
    const Pack* const line = x + row % period * n;
    for (long i = threadIdx.x; i < n; i += blockDim.x) store(out + row * n + i, load<Pack>(line + i));
  }
}

__global__ void __launch_bounds__(256) divides_each_element(const Pack* x, Pack* out, long rows, long n, long period) {
  for (long row = blockIdx.x; row < rows; row += gridDim.x) {
    for (long i = threadIdx.x; i < n; i += blockDim.x) store(out + row * n + i, load<Pack>(x + i % period));
  }
}

__global__ void __launch_bounds__(256) moves_single_words(const float* x, float* out) {
  store(out + threadIdx.x, load<float>(x + threadIdx.x));
}

__global__ void __launch_bounds__(256) indexes_an_array(const int* x, int* out, int n) {
  int counts[512] = {};
  for (int i = 0; i < n; ++i) ++counts[x[i + threadIdx.x]];
  out[threadIdx.x] = counts[n];
}

// Volatile accesses keep their order, so all the values are live at once.
__global__ void __launch_bounds__(1024) holds_too_much(volatile float* x) {
  constexpr int kHeld = 160;
  float held[kHeld];
#pragma unroll
  for (int i = 0; i < kHeld; ++i) held[i] = x[threadIdx.x + i];
#pragma unroll
  for (int i = 0; i < kHeld; ++i) x[threadIdx.x + i] = held[kHeld - 1 - i];
}

}  // namespace planted_detail
