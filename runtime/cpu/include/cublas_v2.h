// The cpu backend's version of cuBLAS, as far as generated code uses it.
#ifndef CCLGEN_CPU_CUBLAS_H
#define CCLGEN_CPU_CUBLAS_H

#include "cuda_runtime.h"

enum cublasStatus_t : int {
  CUBLAS_STATUS_SUCCESS = CCLGEN_CPU_BLAS_SUCCESS,
  CUBLAS_STATUS_NOT_INITIALIZED = CCLGEN_CPU_BLAS_NOT_INITIALIZED,
  CUBLAS_STATUS_ALLOC_FAILED = CCLGEN_CPU_BLAS_ALLOC_FAILED,
  CUBLAS_STATUS_INVALID_VALUE = CCLGEN_CPU_BLAS_INVALID_VALUE,
  CUBLAS_STATUS_NOT_SUPPORTED = CCLGEN_CPU_BLAS_NOT_SUPPORTED
};

enum cublasOperation_t { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1 };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_64F = 70 };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT = -1 };

namespace cclgen_cpu {

using DataType = cudaDataType;

static inline cublasStatus_t to_status(int status) { return cublasStatus_t(status); }
static inline bool is_transposed(cublasOperation_t op) { return op != CUBLAS_OP_N; }

static inline int compute_type_of(cublasComputeType_t type) {
  return type == CUBLAS_COMPUTE_32F ? CCLGEN_CPU_F32 : type == CUBLAS_COMPUTE_64F ? CCLGEN_CPU_F64 : -1;
}

}  // namespace cclgen_cpu

#pragma push_macro("VENDOR")
#undef VENDOR
#define VENDOR(name) cublas##name
#include "cclgen_cpu_blas.h"
#pragma pop_macro("VENDOR")

static inline const char* cublasGetStatusString(cublasStatus_t status) {
  return cclgen_cpu_blas_error_string(status);
}

#endif
