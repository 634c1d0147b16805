// The integer intrinsics.
#pragma once

#include "kernel_base.h"

CCLGEN_CPU_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
CCLGEN_CPU_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
CCLGEN_CPU_INLINE int __ffs(int x) { return __builtin_ffs(x); }
CCLGEN_CPU_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
CCLGEN_CPU_INLINE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
CCLGEN_CPU_INLINE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }

CCLGEN_CPU_INLINE unsigned long long __brevll(unsigned long long x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}
CCLGEN_CPU_INLINE unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

CCLGEN_CPU_INLINE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

CCLGEN_CPU_INLINE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) << (shift < 32 ? shift : 32) >> 32;
}
CCLGEN_CPU_INLINE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) >> (shift < 32 ? shift : 32);
}
CCLGEN_CPU_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}
CCLGEN_CPU_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}

CCLGEN_CPU_INLINE int __mulhi(int a, int b) { return int64_t{a} * b >> 32; }
CCLGEN_CPU_INLINE unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
CCLGEN_CPU_INLINE long long __mul64hi(long long a, long long b) { return __int128_t{a} * b >> 64; }
CCLGEN_CPU_INLINE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return __uint128_t{a} * b >> 64;
}
CCLGEN_CPU_INLINE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
CCLGEN_CPU_INLINE int __mul24(unsigned a, unsigned b) {
  return int64_t{int(a << 8) >> 8} * (int(b << 8) >> 8);
}

CCLGEN_CPU_INLINE unsigned __sad(int a, int b, unsigned sum) {
  return sum + (a < b ? 0u + b - a : 0u + a - b);
}
CCLGEN_CPU_INLINE unsigned __usad(unsigned a, unsigned b, unsigned sum) {
  return sum + (a < b ? b - a : a - b);
}
