// HIP's older bf16 type, for a hand-written kernel on the cpu backend.
#pragma once

#include "hip_fp16.h"

struct hip_bfloat16 : cclgen_vendor::ScalarOperators<hip_bfloat16> {
  enum truncate_t { truncate };

  hip_bfloat16() = default;
  explicit hip_bfloat16(float x) : data(cclgen_cpu::float_to_bf16(x)) {}
  explicit hip_bfloat16(float x, truncate_t)
      : data(x != x ? cclgen_cpu::float_to_bf16(x) : cclgen_cpu::bits_of(x) >> 16) {}

  static hip_bfloat16 round_to_bfloat16(float x) { return hip_bfloat16(x); }
  static hip_bfloat16 round_to_bfloat16(float x, truncate_t) { return hip_bfloat16(x, truncate); }

  hip_bfloat16& operator=(float x) { return *this = hip_bfloat16(x); }
  operator float() const { return cclgen_cpu::bf16_to_float(data); }

  uint16_t data;
};
