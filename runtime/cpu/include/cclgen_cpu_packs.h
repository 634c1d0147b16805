// How the fast device moves a kernel's packs. It has one thread, and so must hide the memory's
// latency by itself.
#ifndef CCLGEN_CPU_PACKS_H
#define CCLGEN_CPU_PACKS_H

#include <stddef.h>

#include "cclgen_cpu_bits.h"

#define CCLGEN_PACK_BYTES 64  // a cache line, which is several independent chains on a narrower vector unit
#define CCLGEN_PACK_ALIGNMENT 1
#define CCLGEN_LOAD_PACK(from) cclgen_cpu::load_pack(from)
#define CCLGEN_STORE_PACK(into, pack, buffer_bytes) cclgen_cpu::store_pack(into, pack, buffer_bytes)
#define CCLGEN_COPY_PACK(into, pack) cclgen_cpu::copy_pack(into, pack)

// Left alone, GCC unrolls a loop of up to 16 lanes before it vectorises, and a running result then
// stays scalar. This keeps the loop whole until it is down to 4 vectors.
#ifdef __clang__
#define CCLGEN_UNROLL
#define CCLGEN_UNROLL_CHAIN
#else
#define CCLGEN_UNROLL _Pragma("GCC unroll 4")
#define CCLGEN_UNROLL_CHAIN _Pragma("GCC unroll 64")
#endif

namespace cclgen_cpu {

// The processor's own prefetcher stops at each 4 KiB page.
template <class Pack>
CCLGEN_CPU_INLINE void look_ahead(const Pack* pack) {
  for (size_t line = 0; line + 32 <= sizeof(Pack); line += 64) {
    __builtin_prefetch(reinterpret_cast<const char*>(pack) + line + 4096, 0, 2);
  }
}

// A reference, since a copy in pieces narrower than the vectors that read it would stall them.
template <class Pack>
CCLGEN_CPU_INLINE const Pack& load_pack(const Pack* from) {
  look_ahead(from);
  return *from;
}

#ifdef __AVX__
using Piece = long long __attribute__((vector_size(32)));
#else
using Piece = long long __attribute__((vector_size(16)));
#endif

template <class Pack, class Store>
CCLGEN_CPU_INLINE void for_each_piece(Pack* into, const Pack& pack, Store store) {
  CCLGEN_UNROLL_CHAIN for (size_t at = 0; at < sizeof(Pack); at += sizeof(Piece)) {
    Piece piece;
    __builtin_memcpy(&piece, reinterpret_cast<const char*>(&pack) + at, sizeof piece);
    store(reinterpret_cast<char*>(into) + at, piece);
  }
}

// Below AVX-512, GCC assigns a struct 16 bytes at a time, and a wider read of the result then stalls.
template <class Pack>
CCLGEN_CPU_INLINE void copy_pack(Pack* into, const Pack& pack) {
#ifndef __AVX512F__
  if constexpr (sizeof(Pack) % sizeof(Piece) == 0) {
    return for_each_piece(into, pack, [](char* place, Piece piece) { __builtin_memcpy(place, &piece, sizeof piece); });
  }
#endif
  *into = pack;
}

// A result too large to stay in cache goes past it, which saves reading each line before writing it.
template <class Pack>
CCLGEN_CPU_INLINE void store_pack(Pack* into, const Pack& pack, [[maybe_unused]] size_t buffer_bytes) {
#if defined(__SSE2__) && !defined(__clang__)
  if constexpr (sizeof(Pack) % 32 == 0) {
    if (buffer_bytes >= (size_t{16} << 20) && reinterpret_cast<uintptr_t>(into) % 32 == 0) {
      return for_each_piece(into, pack, [](char* place, Piece piece) {
#ifdef __AVX__
        __builtin_ia32_movntdq256(reinterpret_cast<Piece*>(place), piece);
#else
        __builtin_ia32_movntdq(reinterpret_cast<Piece*>(place), piece);
#endif
      });
    }
  }
#endif
  look_ahead(into);
  copy_pack(into, pack);
}

}  // namespace cclgen_cpu

#endif
