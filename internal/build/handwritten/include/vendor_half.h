// The half-precision types of both vendors.
#pragma once

#include "vendor_float16.h"

CCLGEN_FLOAT16_TYPES(__half, cclgen_cpu::float_to_f16, cclgen_cpu::f16_to_float)
CCLGEN_FLOAT16_CONVERSIONS(half, __half)

#define CCLGEN_ONE __half
#define CCLGEN_TWO __half2
#include "vendor_float16_intrinsics.h"

using half = __half;
using half2 = __half2;
