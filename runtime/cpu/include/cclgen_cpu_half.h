// The half-precision type of both vendors.
#ifndef CCLGEN_CPU_HALF_H
#define CCLGEN_CPU_HALF_H

#include "cclgen_cpu_bits.h"

struct __half {
  uint16_t bits;
};

CCLGEN_CPU_INLINE float __half2float(__half half) { return cclgen_cpu::f16_to_float(half.bits); }
CCLGEN_CPU_INLINE __half __float2half_rn(float x) { return {cclgen_cpu::float_to_f16(x)}; }
CCLGEN_CPU_INLINE unsigned short __half_as_ushort(__half half) { return half.bits; }
CCLGEN_CPU_INLINE __half __ushort_as_half(unsigned short bits) { return {bits}; }

#endif
