// Declarations of the part of hipBLAS that cclgen uses, in its HIPBLAS_V2 form, for compiling and
// linking where hipBLAS is not installed. This is not AMD's header.
#ifndef CCLGEN_STANDIN_HIPBLAS_H
#define CCLGEN_STANDIN_HIPBLAS_H

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <hip/library_types.h>
#include <stdint.h>

// HIP 5.2 has no name for bf16 matrices.
#if HIP_VERSION_MAJOR < 6
#define HIP_R_16BF ((hipDataType)14)
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef void* hipblasHandle_t;

typedef enum {
  HIPBLAS_STATUS_SUCCESS = 0,
  HIPBLAS_STATUS_NOT_INITIALIZED = 1,
  HIPBLAS_STATUS_ALLOC_FAILED = 2,
  HIPBLAS_STATUS_INVALID_VALUE = 3,
  HIPBLAS_STATUS_NOT_SUPPORTED = 7
} hipblasStatus_t;

typedef enum { HIPBLAS_OP_N = 111, HIPBLAS_OP_T = 112 } hipblasOperation_t;
typedef enum { HIPBLAS_COMPUTE_32F = 2, HIPBLAS_COMPUTE_64F = 7 } hipblasComputeType_t;
typedef enum { HIPBLAS_GEMM_DEFAULT = 160 } hipblasGemmAlgo_t;

const char* hipblasStatusToString(hipblasStatus_t status);

hipblasStatus_t hipblasCreate(hipblasHandle_t* blas);
hipblasStatus_t hipblasDestroy(hipblasHandle_t blas);
hipblasStatus_t hipblasSetStream(hipblasHandle_t blas, hipStream_t stream);
hipblasStatus_t hipblasGemmEx(hipblasHandle_t blas, hipblasOperation_t a_op, hipblasOperation_t b_op, int m,
                              int n, int k, const void* alpha, const void* a, hipDataType a_type,
                              int a_leading, const void* b, hipDataType b_type, int b_leading,
                              const void* beta, void* c, hipDataType c_type, int c_leading,
                              hipblasComputeType_t compute_type, hipblasGemmAlgo_t algorithm);
hipblasStatus_t hipblasGemmBatchedEx_64(
    hipblasHandle_t blas, hipblasOperation_t a_op, hipblasOperation_t b_op, int64_t m, int64_t n, int64_t k,
    const void* alpha, const void* a[], hipDataType a_type, int64_t a_leading, const void* b[],
    hipDataType b_type, int64_t b_leading, const void* beta, void* c[], hipDataType c_type, int64_t c_leading,
    int64_t batches, hipblasComputeType_t compute_type, hipblasGemmAlgo_t algorithm);
hipblasStatus_t hipblasGemmStridedBatchedEx_64(
    hipblasHandle_t blas, hipblasOperation_t a_op, hipblasOperation_t b_op, int64_t m, int64_t n, int64_t k,
    const void* alpha, const void* a, hipDataType a_type, int64_t a_leading, int64_t a_stride, const void* b,
    hipDataType b_type, int64_t b_leading, int64_t b_stride, const void* beta, void* c, hipDataType c_type,
    int64_t c_leading, int64_t c_stride, int64_t batches, hipblasComputeType_t compute_type,
    hipblasGemmAlgo_t algorithm);

#ifdef __cplusplus
}
#endif

#endif
