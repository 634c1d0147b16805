// HIP's newer bf16 types, for a hand-written kernel on the cpu backend.
#pragma once

#include "hip_fp16.h"

CCLGEN_FLOAT16_TYPES(__hip_bfloat16, cclgen_cpu::float_to_bf16, cclgen_cpu::bf16_to_float)
CCLGEN_FLOAT16_CONVERSIONS(bfloat16, __hip_bfloat16)

#define CCLGEN_ONE __hip_bfloat16
#define CCLGEN_TWO __hip_bfloat162
#include "../vendor_float16_intrinsics.h"
