//go:build ignore

// BLAS on the fast device.
#include <new>

#include "../gemm.h"
#include "../resources.h"

using namespace cclgen_device;

int cclgen_cpu_blas_create(cclgen_cpu_blas** blas, cclgen_cpu_site) {
  if (!blas) return CCLGEN_CPU_BLAS_INVALID_VALUE;
  *blas = new (std::nothrow) cclgen_cpu_blas;
  if (!*blas) return CCLGEN_CPU_BLAS_ALLOC_FAILED;
  count_made(CCLGEN_CPU_BLAS_HANDLES);
  return CCLGEN_CPU_BLAS_SUCCESS;
}

int cclgen_cpu_blas_destroy(cclgen_cpu_blas* blas, cclgen_cpu_site) {
  if (!blas) return CCLGEN_CPU_BLAS_NOT_INITIALIZED;
  delete blas;
  count_released(CCLGEN_CPU_BLAS_HANDLES);
  return CCLGEN_CPU_BLAS_SUCCESS;
}

int cclgen_cpu_blas_set_stream(cclgen_cpu_blas* blas, cclgen_cpu_stream*, cclgen_cpu_site) {
  return blas ? CCLGEN_CPU_BLAS_SUCCESS : CCLGEN_CPU_BLAS_NOT_INITIALIZED;
}

int cclgen_cpu_blas_gemm(cclgen_cpu_blas* blas, const cclgen_cpu_gemm* gemm, cclgen_cpu_site) {
  if (!blas) return CCLGEN_CPU_BLAS_NOT_INITIALIZED;
  const int status = validate(*gemm);
  return status == CCLGEN_CPU_BLAS_SUCCESS ? multiply(*blas, *gemm) : status;
}

int cclgen_cpu_blas_gemm_lists(cclgen_cpu_blas* blas, const cclgen_cpu_gemm* groups, int64_t count,
                               cclgen_cpu_site) {
  if (!blas) return CCLGEN_CPU_BLAS_NOT_INITIALIZED;
  if (const int status = validate_lists(groups, count)) return status;
  for (const cclgen_cpu_gemm* group = groups; group < groups + count; ++group) {
    for (int64_t batch = 0; batch < group->batches; ++batch) {
      if (const int status = multiply(*blas, listed(*group, batch))) return status;
    }
  }
  return CCLGEN_CPU_BLAS_SUCCESS;
}
