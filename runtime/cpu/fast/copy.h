// Copies that may go past the caches. An ordinary store first reads its line from memory, which is wasted on
// a result that is too large to stay in the cache.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "../machine.h"

namespace cclgen_device {

// Whether the ranks, each writing so many bytes and reading as many, overflow the cache that they share.
inline bool outgrows_cache(size_t bytes, int ranks) {
  static const size_t cache = shared_cache_bytes();
  return bytes * ranks >= cache / 2;
}

// Other threads may see these stores late, until finish_streaming.
inline void stream(void* to, const void* from, size_t bytes) {
  char* const out = static_cast<char*>(to);
  const char* const in = static_cast<const char*>(from);
  size_t at = 0;
#ifdef __SSE2__
  constexpr size_t line = 64;
  at = std::min(bytes, -reinterpret_cast<uintptr_t>(out) % line);
  if (at > 0) std::memcpy(out, in, at);
  for (; at + line <= bytes; at += line) {
    for (size_t part = 0; part < line; part += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(out + at + part),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + at + part)));
    }
  }
#endif
  if (at < bytes) std::memcpy(out + at, in + at, bytes - at);
}

inline void finish_streaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

// The two ranges are the same or apart.
inline void copy(void* to, const void* from, size_t bytes, bool past_cache = false) {
  if (to == from) return;
  if (past_cache) {
    stream(to, from, bytes);
    finish_streaming();
  } else {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace cclgen_device
