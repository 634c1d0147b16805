// Bit casts and the 16-bit float formats, without branches so that loops over them vectorise.
#ifndef CCLGEN_CPU_BITS_H
#define CCLGEN_CPU_BITS_H

#include <stdint.h>

#define CCLGEN_CPU_INLINE static inline __attribute__((always_inline, unused))

namespace cclgen_cpu {

template <class To, class From>
CCLGEN_CPU_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From), "a bit cast keeps the size");
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

CCLGEN_CPU_INLINE uint32_t bits_of(float x) { return bit_cast<uint32_t>(x); }
CCLGEN_CPU_INLINE float float_of(uint32_t bits) { return bit_cast<float>(bits); }

// With ?: the compiler moves float arithmetic into a branch, and then will not vectorise it,
// because that arithmetic could trap.
CCLGEN_CPU_INLINE uint32_t pick(bool condition, uint32_t yes, uint32_t no) {
  const uint32_t mask = 0u - condition;
  return (yes & mask) | (no & ~mask);
}

CCLGEN_CPU_INLINE float pick(bool condition, float yes, float no) {
  return float_of(pick(condition, bits_of(yes), bits_of(no)));
}

// The bits of |x|. They sort as the magnitudes do, with NaN above infinity.
CCLGEN_CPU_INLINE int32_t magnitude_of(float x) { return static_cast<int32_t>(bits_of(x) & 0x7fffffffu); }
CCLGEN_CPU_INLINE bool is_nan(float x) { return magnitude_of(x) > 0x7f800000; }

CCLGEN_CPU_INLINE float bf16_to_float(uint16_t half) { return float_of(uint32_t{half} << 16); }

CCLGEN_CPU_INLINE uint16_t float_to_bf16(float x) {
  const uint32_t bits = bits_of(x);
  return static_cast<uint16_t>(pick(is_nan(x), bits | 0x400000u, bits + 0x7fffu + (bits >> 16 & 1)) >> 16);
}

CCLGEN_CPU_INLINE float f16_to_float(uint16_t half) {
  const uint32_t wide = half;
  const int32_t shifted = static_cast<int32_t>((wide & 0x7fffu) << 13);
  const uint32_t normal = shifted + pick(shifted >= 31 << 23, 224u << 23, 112u << 23);
  // Read with the smallest normal exponent, a subnormal is too large by exactly its implicit one.
  const uint32_t subnormal = bits_of(float_of(shifted + (113u << 23)) - 0x1p-14f);
  return float_of(pick(shifted < 1 << 23, subnormal, normal) | (wide & 0x8000u) << 16);
}

CCLGEN_CPU_INLINE uint16_t float_to_f16(float x) {
  const int32_t magnitude = magnitude_of(x);
  const uint32_t normal = (magnitude - (112u << 23) + 0xfffu + (magnitude >> 13 & 1)) >> 13;
  // Floats from one half up are as far apart as f16 subnormals, so this addition does the rounding.
  const uint32_t subnormal = bits_of(float_of(magnitude) + 0.5f) - bits_of(0.5f);
  const uint32_t finite = pick(magnitude < 113 << 23, subnormal, normal);
  const uint32_t half = pick(magnitude < 143 << 23, finite, pick(is_nan(x), 0x7e00u, 0x7c00u));
  return static_cast<uint16_t>(half | (bits_of(x) >> 16 & 0x8000u));
}

}  // namespace cclgen_cpu

#endif
