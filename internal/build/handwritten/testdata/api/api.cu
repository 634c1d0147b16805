#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <nccl.h>

#define V(name) cuda##name
#define BLAS(name) cublas##name
#define BLAS_(name) CUBLAS_##name
#define REAL(name) CUDA_R_##name
#define EITHER(cuda, hip) cuda
using bf16 = __nv_bfloat16;

#include "scenarios.h"
