// How a reduction is divided and ordered. It gives the same bits wherever the ranks are.
#pragma once

#include <algorithm>

#include "copy.h"
#include "world.h"

namespace cclgen_device {

// Running results stay in the first-level cache.
constexpr size_t tile_bytes = 16 << 10;

// How much of an all-reduce or a reduce each rank computes. The last ranks may get less, or nothing.
inline size_t slice_bytes(size_t bytes, int ranks) { return ((bytes + ranks - 1) / ranks + 255) / 256 * 256; }

// Reduces up to a tile of every rank's term(rank), in rank order. out may be one of the terms. Two ranks have no
// running result, so their tile may have any length.
template <class Term>
void reduce_tile(const Call& call, int ranks, Term term, size_t bytes, void* out) {
  if (ranks == 1) return copy(out, term(0), bytes);
  alignas(64) char running[tile_bytes];
  Hop hop{running, term(0), nullptr, bytes / element_bytes(call.type), ranks, true, false};
  for (int rank = 1; rank < ranks; ++rank) {
    hop.right = term(rank);
    hop.last = rank == ranks - 1;
    if (hop.last) hop.out = out;
    best_loops().reduce(call.type, call.op, hop);
    hop.left = running;
    hop.first = false;
  }
}

}  // namespace cclgen_device
