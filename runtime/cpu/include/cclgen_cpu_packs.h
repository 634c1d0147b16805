// How the fast device moves a kernel's packs. It has one thread, and so must hide the memory's
// latency by itself.
#ifndef CCLGEN_CPU_PACKS_H
#define CCLGEN_CPU_PACKS_H

#include <stddef.h>

#include "cclgen_cpu_bits.h"

#define CCLGEN_PACK_ALIGNMENT 1
#define CCLGEN_LOAD_PACK(from) cclgen_cpu::load_pack(from)
#define CCLGEN_STORE_PACK(into, pack, buffer_bytes) cclgen_cpu::store_pack(into, pack, buffer_bytes)
#define CCLGEN_UNROLL  // the vectoriser wants its loops whole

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

// A result too large to stay in cache goes past it, which saves reading each line before writing it.
template <class Pack>
CCLGEN_CPU_INLINE void store_pack(Pack* into, const Pack& pack, [[maybe_unused]] size_t buffer_bytes) {
#if defined(__SSE2__) && !defined(__clang__)
  if constexpr (sizeof(Pack) % 32 == 0) {
    if (buffer_bytes >= (size_t{16} << 20) && reinterpret_cast<uintptr_t>(into) % 32 == 0) {
      using Piece = long long __attribute__((vector_size(16)));
      for (size_t i = 0; i < sizeof(Pack) / 16; ++i) {
        Piece piece;
        __builtin_memcpy(&piece, reinterpret_cast<const char*>(&pack) + 16 * i, 16);
        __builtin_ia32_movntdq(reinterpret_cast<Piece*>(into) + i, piece);
      }
      return;
    }
  }
#endif
  look_ahead(into);
  *into = pack;
}

}  // namespace cclgen_cpu

#endif
