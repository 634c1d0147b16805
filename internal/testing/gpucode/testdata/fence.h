// HIP 5's __syncthreads calls a function that the device libraries for gfx942 do not have.
#include <hip/hip_runtime.h>

#if HIP_VERSION_MAJOR < 6
extern "C" __device__ __attribute__((always_inline)) void __atomic_work_item_fence(__cl_mem_fence_flags,
                                                                                   __memory_order order,
                                                                                   __memory_scope scope) {
  if (scope != __memory_scope_work_group) {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
  } else if (order == __memory_order_acquire) {
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  } else {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  }
}
#endif
