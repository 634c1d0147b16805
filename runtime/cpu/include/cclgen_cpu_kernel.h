// What kernel code sees on the fast device: a grid of one block of one thread. The sizes are
// constants, so grid-stride loops become plain loops and block-wide reductions disappear.
#ifndef CCLGEN_CPU_KERNEL_H
#define CCLGEN_CPU_KERNEL_H

#include <math.h>

#include "cclgen_cpu_math.h"
#include "cclgen_cpu_packs.h"

// One binary serves every x86-64 processor: each kernel is compiled per vector unit, and the loader
// picks. flatten brings all that a kernel calls into each version. A build that targets one
// processor defines CCLGEN_CPU_SINGLE_TARGET. The sanitizers cannot run the loader's choice.
#if !defined(CCLGEN_CPU_SINGLE_TARGET) && defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    __GNUC__ >= 12 && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define __global__ __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#define CCLGEN_PACK_BYTES 64
#else
#define __global__ __attribute__((flatten))
#if defined(__AVX512F__)
#define CCLGEN_PACK_BYTES 64
#elif defined(__AVX2__)
#define CCLGEN_PACK_BYTES 32
#else
#define CCLGEN_PACK_BYTES 16
#endif
#endif

#define __device__
#define __host__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
#define __shared__ thread_local

struct uint3 {
  unsigned x, y, z;
};

struct dim3 {
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned x, y, z;
};

inline constexpr uint3 threadIdx{0, 0, 0}, blockIdx{0, 0, 0};
inline constexpr dim3 blockDim, gridDim;
inline constexpr int warpSize = 1;

CCLGEN_CPU_INLINE void __syncthreads() {}

namespace cclgen_cpu {

// A lane that is asked for a value from outside its warp gives its own.
template <class T>
CCLGEN_CPU_INLINE T shuffle_xor(T value, int /* lane_mask */, int /* width */) {
  return value;
}

// No other thread of the device runs, so an atomic update is a plain one.
CCLGEN_CPU_INLINE unsigned long long exchange(unsigned long long* at, unsigned long long value) {
  const unsigned long long old = *at;
  *at = value;
  return old;
}

}  // namespace cclgen_cpu

CCLGEN_CPU_INLINE unsigned long long atomicAdd(unsigned long long* at, unsigned long long value) {
  return cclgen_cpu::exchange(at, *at + value);
}

CCLGEN_CPU_INLINE unsigned long long atomicMin(unsigned long long* at, unsigned long long value) {
  return cclgen_cpu::exchange(at, value < *at ? value : *at);
}

CCLGEN_CPU_INLINE unsigned long long atomicMax(unsigned long long* at, unsigned long long value) {
  return cclgen_cpu::exchange(at, value > *at ? value : *at);
}

CCLGEN_CPU_INLINE unsigned long long atomicCAS(unsigned long long* at, unsigned long long expected,
                                               unsigned long long value) {
  return cclgen_cpu::exchange(at, *at == expected ? value : *at);
}

CCLGEN_CPU_INLINE unsigned __float_as_uint(float x) { return cclgen_cpu::bit_cast<unsigned>(x); }
CCLGEN_CPU_INLINE float __uint_as_float(unsigned x) { return cclgen_cpu::bit_cast<float>(x); }
CCLGEN_CPU_INLINE int __float_as_int(float x) { return cclgen_cpu::bit_cast<int>(x); }
CCLGEN_CPU_INLINE float __int_as_float(int x) { return cclgen_cpu::bit_cast<float>(x); }
CCLGEN_CPU_INLINE long long __double_as_longlong(double x) { return cclgen_cpu::bit_cast<long long>(x); }
CCLGEN_CPU_INLINE double __longlong_as_double(long long x) { return cclgen_cpu::bit_cast<double>(x); }

#endif
