// hipBLAS, for a hand-written kernel on the cpu backend. It takes the enums of ROCm 5 and of ROCm 7 alike.
#pragma once

#include "../hip/hip_fp16.h"
#include "../vendor_blas_precision.h"

#define hipblasVersionMajor 3
#define hipblasVersionMinor 2
#define hipblasVersionPatch 0

enum hipblasStatus_t : int {
  HIPBLAS_STATUS_SUCCESS,
  HIPBLAS_STATUS_NOT_INITIALIZED,
  HIPBLAS_STATUS_ALLOC_FAILED,
  HIPBLAS_STATUS_INVALID_VALUE,
  HIPBLAS_STATUS_MAPPING_ERROR,
  HIPBLAS_STATUS_EXECUTION_FAILED,
  HIPBLAS_STATUS_INTERNAL_ERROR,
  HIPBLAS_STATUS_NOT_SUPPORTED,
  HIPBLAS_STATUS_ARCH_MISMATCH,
  HIPBLAS_STATUS_HANDLE_IS_NULLPTR,
  HIPBLAS_STATUS_INVALID_ENUM,
  HIPBLAS_STATUS_UNKNOWN,
};

enum hipblasOperation_t : int { HIPBLAS_OP_N = 111, HIPBLAS_OP_T, HIPBLAS_OP_C };
enum hipblasGemmAlgo_t : int { HIPBLAS_GEMM_DEFAULT = 160 };
enum hipblasMath_t : int {
  HIPBLAS_DEFAULT_MATH,
  HIPBLAS_XF32_XDL_MATH,
  HIPBLAS_PEDANTIC_MATH,
  HIPBLAS_TF32_TENSOR_OP_MATH,
  HIPBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION,
  HIPBLAS_TENSOR_OP_MATH
};
enum hipblasComputeType_t : int {
  HIPBLAS_COMPUTE_16F,
  HIPBLAS_COMPUTE_16F_PEDANTIC,
  HIPBLAS_COMPUTE_32F,
  HIPBLAS_COMPUTE_32F_PEDANTIC,
  HIPBLAS_COMPUTE_32F_FAST_16F,
  HIPBLAS_COMPUTE_32F_FAST_16BF,
  HIPBLAS_COMPUTE_32F_FAST_TF32,
  HIPBLAS_COMPUTE_64F,
  HIPBLAS_COMPUTE_64F_PEDANTIC
};

// The older names stand for the newer values, as they do with HIPBLAS_V2.
using hipblasDatatype_t = hipDataType;
constexpr hipDataType HIPBLAS_R_16F = HIP_R_16F, HIPBLAS_R_32F = HIP_R_32F, HIPBLAS_R_64F = HIP_R_64F,
                      HIPBLAS_R_16B = HIP_R_16BF;

#ifdef HIPBLAS_USE_HIP_HALF
using hipblasHalf = __half;
#else
using hipblasHalf = uint16_t;
#endif

struct hipblasBfloat16 {
  uint16_t data;
};

namespace cclgen_vendor {

inline hipblasStatus_t blas_status(int status) {
  switch (status) {
    case CCLGEN_CPU_BLAS_ALLOC_FAILED: return HIPBLAS_STATUS_ALLOC_FAILED;
    case CCLGEN_CPU_BLAS_INVALID_VALUE: return HIPBLAS_STATUS_INVALID_VALUE;
    case CCLGEN_CPU_BLAS_NOT_SUPPORTED: return HIPBLAS_STATUS_NOT_SUPPORTED;
    default: return hipblasStatus_t(status);
  }
}

struct MatrixType {
  MatrixType(hipDataType type) : element(element_type_of(type)) {}
  int element;
};

struct ComputeType {
  ComputeType(hipDataType type) : element(element_type_of(type)) {}
  ComputeType(hipblasComputeType_t type) {
    switch (type) {
      case HIPBLAS_COMPUTE_16F:
      case HIPBLAS_COMPUTE_16F_PEDANTIC: element = CCLGEN_CPU_F16; break;
      case HIPBLAS_COMPUTE_64F:
      case HIPBLAS_COMPUTE_64F_PEDANTIC: element = CCLGEN_CPU_F64; break;
      case HIPBLAS_COMPUTE_32F: break;
      case HIPBLAS_COMPUTE_32F_PEDANTIC: is_pedantic = true; break;
      case HIPBLAS_COMPUTE_32F_FAST_16F: factors = Factors::f16; break;
      case HIPBLAS_COMPUTE_32F_FAST_16BF: factors = Factors::bf16; break;
      case HIPBLAS_COMPUTE_32F_FAST_TF32: factors = Factors::tf32; break;
      default: element = -1;
    }
  }
  int element = CCLGEN_CPU_F32;
  Factors factors = Factors::exact;
  bool is_pedantic = false;
};

inline bool is_algorithm(hipblasGemmAlgo_t algorithm) { return algorithm == HIPBLAS_GEMM_DEFAULT; }

// Says what a math mode lets f32 factors be rounded to, and returns whether it is one.
inline bool allowed_by(hipblasMath_t mode, Factors* factors) {
  *factors = mode == HIPBLAS_XF32_XDL_MATH || mode == HIPBLAS_TF32_TENSOR_OP_MATH ? Factors::tf32
             : mode == HIPBLAS_TENSOR_OP_MATH                                     ? Factors::f16
                                                                                  : Factors::exact;
  return mode >= HIPBLAS_DEFAULT_MATH && mode <= HIPBLAS_TENSOR_OP_MATH;
}

}  // namespace cclgen_vendor

#define CCLGEN_BLAS(name) hipblas##name
#define CCLGEN_BLAS_CONSTANT(name) HIPBLAS_##name
#include "../vendor_blas.h"

inline const char* hipblasStatusToString(hipblasStatus_t status) {
  switch (status) {
    case HIPBLAS_STATUS_SUCCESS: return "HIPBLAS_STATUS_SUCCESS";
    case HIPBLAS_STATUS_NOT_INITIALIZED: return "HIPBLAS_STATUS_NOT_INITIALIZED";
    case HIPBLAS_STATUS_ALLOC_FAILED: return "HIPBLAS_STATUS_ALLOC_FAILED";
    case HIPBLAS_STATUS_INVALID_VALUE: return "HIPBLAS_STATUS_INVALID_VALUE";
    case HIPBLAS_STATUS_NOT_SUPPORTED: return "HIPBLAS_STATUS_NOT_SUPPORTED";
    default: return "HIPBLAS_STATUS_UNKNOWN";
  }
}

// Every form takes 64-bit extents.
#define hipblasGemmEx_64 hipblasGemmEx
#define hipblasGemmStridedBatchedEx_64 hipblasGemmStridedBatchedEx
#define hipblasGemmBatchedEx_64 hipblasGemmBatchedEx
#define hipblasSgemm_64 hipblasSgemm
#define hipblasDgemm_64 hipblasDgemm
#define hipblasHgemm_64 hipblasHgemm
#define hipblasSgemmStridedBatched_64 hipblasSgemmStridedBatched
#define hipblasDgemmStridedBatched_64 hipblasDgemmStridedBatched
#define hipblasHgemmStridedBatched_64 hipblasHgemmStridedBatched
#define hipblasGemmEx_v2 hipblasGemmEx
#define hipblasGemmStridedBatchedEx_v2 hipblasGemmStridedBatchedEx
