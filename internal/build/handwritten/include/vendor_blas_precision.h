// Products that a kernel has allowed to be less exact. They are made so, since a GPU's would be.
#pragma once

#include "vendor_memory.h"

namespace cclgen_vendor {

// What f32 factors are rounded to.
enum class Factors { exact, tf32, f16, bf16 };

inline float narrowed(float x, Factors factors) {
  if (factors == Factors::f16) return __half2float(__float2half(x));
  const uint32_t bits = cclgen_cpu::bit_cast<uint32_t>(x), unit = factors == Factors::tf32 ? 1 << 13 : 1 << 16;
  return x != x ? x : cclgen_cpu::bit_cast<float>((bits + unit / 2) & -unit);
}

// Points a matrix at a narrowed copy, which the caller frees. One that the device will refuse is left alone.
inline void* narrow(cclgen_cpu_matrix& matrix, int64_t rows, int64_t columns, int64_t batches, Factors factors,
                    Stream stream, Site site) {
  const int64_t length = matrix.transposed ? columns : rows, lines = matrix.transposed ? rows : columns;
  float* copy = nullptr;
  if (!matrix.data || length <= 0 || lines <= 0 || batches <= 0 || matrix.leading < length) return nullptr;
  if (CCLGEN_VENDOR(MallocAsync)(&copy, sizeof *copy * length * lines * batches, stream, site))
    unsupported("a product in reduced precision with no memory to spare", site);
  cclgen_kernel::Launch launch(1, 1, 0, stream, site);
  cclgen_kernel::start([=, from = matrix] {
    for (int64_t line = 0; line < lines * batches; ++line) {
      const float* const source =
          static_cast<const float*>(from.data) + line / lines * from.batch_stride + line % lines * from.leading;
      for (int64_t i = 0; i < length; ++i) copy[line * length + i] = narrowed(source[i], factors);
    }
  });
  matrix = {copy, matrix.type, matrix.transposed, length, length * lines};
  return copy;
}

inline int multiply_narrowed(cclgen_cpu_blas* blas, cclgen_cpu_gemm gemm, Factors factors, Stream stream, Site site) {
  void* const copies[] = {narrow(gemm.a, gemm.m, gemm.k, gemm.batches, factors, stream, site),
                          narrow(gemm.b, gemm.k, gemm.n, gemm.batches, factors, stream, site)};
  const int status = cclgen_cpu_blas_gemm(blas, &gemm, site);
  for (void* const copy : copies) {
    if (copy) (void)CCLGEN_VENDOR(FreeAsync)(copy, stream, site);
  }
  return status;
}

// As on tensor cores, the running sum is rounded to f16 after every 16 terms. The scalars are f16 too.
inline int multiply_in_f16(cclgen_cpu_blas* blas, cclgen_cpu_gemm gemm, Site site) {
  if (!gemm.alpha || !gemm.beta) return CCLGEN_CPU_BLAS_INVALID_VALUE;
  if (gemm.c.type != CCLGEN_CPU_F16) return CCLGEN_CPU_BLAS_NOT_SUPPORTED;
  if ((gemm.a.transposed && gemm.a.leading < gemm.k) || (!gemm.b.transposed && gemm.b.leading < gemm.k))
    return CCLGEN_CPU_BLAS_INVALID_VALUE;
  const float alpha = *static_cast<const __half*>(gemm.alpha);
  float beta = *static_cast<const __half*>(gemm.beta);
  gemm.compute_type = CCLGEN_CPU_F32, gemm.alpha = &alpha, gemm.beta = &beta;
  constexpr int64_t step = 16;
  for (int64_t left = gemm.k;; left -= step, beta = 1) {
    gemm.k = left < step ? left : step;
    const int status = cclgen_cpu_blas_gemm(blas, &gemm, site);
    if (status || left <= step) return status;
    gemm.a.data = static_cast<const __half*>(gemm.a.data) + step * (gemm.a.transposed ? 1 : gemm.a.leading);
    gemm.b.data = static_cast<const __half*>(gemm.b.data) + step * (gemm.b.transposed ? gemm.b.leading : 1);
  }
}

}  // namespace cclgen_vendor
