#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hipblas/hipblas.h>
#include <rccl/rccl.h>

#define HIP
#define V(name) hip##name
#define BLAS(name) hipblas##name
#define BLAS_(name) HIPBLAS_##name
#define REAL(name) HIP_R_##name
#define EITHER(cuda, hip) hip
using bf16 = __hip_bfloat16;

#include "scenarios.h"
