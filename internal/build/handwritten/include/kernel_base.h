// Qualifiers, built-in variables, barriers, fences and assertions.
#pragma once

// The C library's assert calls this, and would end all ranks with the process.
#define __assert_fail cclgen_cpu_assert_fail

#include <assert.h>
#include <stdio.h>

#include "cclgen_check.h"
#include "cclgen_threads.h"
#include "vendor_types.h"

// For a source that internal/build/handwritten translates, these are defined as themselves.
#ifndef __global__
#define __global__
#define __device__
#define __constant__
#define __managed__
#define __shared__ thread_local
#define __launch_bounds__(...)
#endif
#define __host__
#define __forceinline__ inline
#define __grid_constant__
#define __maxnreg__(count)
#define __align__(bytes) __attribute__((aligned(bytes)))
#ifndef __clang__
#define __builtin_assume(condition) static_cast<void>(0)
#endif

#ifdef CCLGEN_CHECK
#define CCLGEN_NOTE_STEP(name) cclgen_check_step(name)
#define CCLGEN_UNSEEN __attribute__((no_sanitize("thread", "alignment"), noinline))
// As in cclgen_check_kernel.h.
__asm__("memcpy = __tsan_memcpy; memmove = __tsan_memmove; memset = __tsan_memset");
#else
#define CCLGEN_UNSEEN
#endif

// The device changes these only while a thread is switched out, so to that thread they are constants.
#define CCLGEN_BUILT_IN(name, symbol) \
  extern __thread const uint3 name __asm__(symbol) __attribute__((tls_model("initial-exec")))
CCLGEN_BUILT_IN(threadIdx, "cclgen_check_thread_index");
CCLGEN_BUILT_IN(blockIdx, "cclgen_check_block_index");
CCLGEN_BUILT_IN(blockDim, "cclgen_check_block_extent");
CCLGEN_BUILT_IN(gridDim, "cclgen_check_grid_extent");
#undef CCLGEN_BUILT_IN
constexpr int warpSize = cclgen_cpu::vendor_warp_size;

#ifdef CCLGEN_HANDWRITTEN_HIP
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#endif

namespace cclgen_kernel {

using cclgen_cpu::Site;

template <class T>
struct Identity {
  using Type = T;
};
// A parameter of this type takes no part in deduction, so its argument converts.
template <class T>
using Exactly = typename Identity<T>::Type;

CCLGEN_CPU_INLINE unsigned block_threads() { return blockDim.x * blockDim.y * blockDim.z; }
CCLGEN_CPU_INLINE unsigned thread_number() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

}  // namespace cclgen_kernel

CCLGEN_CPU_INLINE void __syncthreads(cclgen_cpu::Site site = {}) { cclgen_cpu_block_meet(0, site); }
CCLGEN_CPU_INLINE int __syncthreads_count(int vote, cclgen_cpu::Site site = {}) {
  return cclgen_cpu_block_meet(vote, site);
}
CCLGEN_CPU_INLINE int __syncthreads_or(int vote, cclgen_cpu::Site site = {}) {
  return cclgen_cpu_block_meet(vote, site) != 0;
}
CCLGEN_CPU_INLINE int __syncthreads_and(int vote, cclgen_cpu::Site site = {}) {
  return cclgen_cpu_block_meet(!vote, site) == 0;
}

CCLGEN_CPU_INLINE void __threadfence() {
#ifdef CCLGEN_CHECK
  cclgen_check_fence();
#endif
  cclgen_cpu_spin();
}
CCLGEN_CPU_INLINE void __threadfence_block() { __threadfence(); }
CCLGEN_CPU_INLINE void __threadfence_system() { __threadfence(); }

#ifdef CCLGEN_HANDWRITTEN_CUDA
CCLGEN_CPU_INLINE void __nanosleep(unsigned) { cclgen_cpu_spin(); }
[[noreturn]] CCLGEN_CPU_INLINE void __trap(cclgen_cpu::Site site = {}) {
  cclgen_cpu_kernel_fault("kernel-assert", "a kernel calls __trap", site);
}
#endif
