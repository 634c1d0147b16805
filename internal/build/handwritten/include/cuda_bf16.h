// CUDA's bf16 types, for a hand-written kernel on the cpu backend.
#pragma once

#include "cuda_fp16.h"

#define __CUDA_BF16_TYPES_EXIST__

CCLGEN_FLOAT16_TYPES(__nv_bfloat16, cclgen_cpu::float_to_bf16, cclgen_cpu::bf16_to_float)
CCLGEN_FLOAT16_CONVERSIONS(bfloat16, __nv_bfloat16)

#define CCLGEN_ONE __nv_bfloat16
#define CCLGEN_TWO __nv_bfloat162
#include "vendor_float16_intrinsics.h"

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
