//go:build ignore

// Collectives. The ranks meet twice: on entry, when every buffer is ready, and on exit, when every
// buffer is free again. In between, each works directly on the others' buffers. No element that
// one rank writes is touched by another, which is what makes the in-place forms safe.
#include <algorithm>
#include <cstring>

#include "reduction.h"

namespace cclgen_device {
namespace {

const char* sent(const World& world, int rank) { return static_cast<const char*>(world.seats[rank].call.send); }
char* received(const World& world, int rank) { return static_cast<char*>(world.seats[rank].call.recv); }

void reduce_sent(const World& world, const Call& call, size_t offset, size_t bytes, void* out) {
  const auto term = [&](int rank) { return sent(world, rank) + offset; };
  reduce_tile(call, world.ranks, term, bytes, out);
}

// A result that goes past the cache is made in pieces so short that reading and writing overlap.
constexpr size_t streamed_tile_bytes = 2 << 10;

// Reduces the terms from `offset` on, and streams the result to target(0) up to target(targets - 1).
template <class Target>
void reduce_past_cache(const World& world, const Call& call, size_t offset, size_t bytes, int targets,
                       Target target) {
  alignas(64) char tile[streamed_tile_bytes];
  for (size_t at = 0; at < bytes; at += sizeof tile) {
    const size_t length = std::min(sizeof tile, bytes - at);
    reduce_sent(world, call, offset + at, length, tile);
    for (int i = 0; i < targets; ++i) stream(target(i) + at, tile, length);
  }
  finish_streaming();
}

void reduce_scatter(const World& world, int rank, const Call& call, size_t bytes) {
  char* const out = received(world, rank);
  const size_t offset = rank * bytes;
  // In place, the lines of the result have just been read.
  if (out != sent(world, rank) + offset && outgrows_cache(bytes, world.ranks)) {
    return reduce_past_cache(world, call, offset, bytes, 1, [&](int) { return out; });
  }
  const size_t step = world.ranks <= 2 ? bytes : tile_bytes;
  for (size_t at = 0; at < bytes; at += step) {
    reduce_sent(world, call, offset + at, std::min(step, bytes - at), out + at);
  }
}

// Each rank reduces one slice and writes it to all who want it, so they get the same bits.
void reduce_slice(const World& world, int rank, const Call& call, size_t bytes) {
  const size_t slice = slice_bytes(bytes, world.ranks);
  const size_t begin = std::min(bytes, rank * slice), end = std::min(bytes, begin + slice);
  const bool to_all = call.kind == Kind::all_reduce;
  const int first = to_all ? rank : call.peer, targets = to_all ? world.ranks : 1;
  const auto target = [&](int i) { return received(world, (first + i) % world.ranks) + begin; };
  if (received(world, first) != sent(world, first) && outgrows_cache(bytes, targets)) {
    return reduce_past_cache(world, call, begin, end - begin, targets, target);
  }
  for (size_t at = 0; begin + at < end; at += tile_bytes) {
    const size_t length = std::min(tile_bytes, end - begin - at);
    reduce_sent(world, call, begin + at, length, target(0) + at);
    for (int i = 1; i < targets; ++i) copy(target(i) + at, target(0) + at, length);
  }
}

void all_gather(const World& world, int rank, size_t bytes) {
  const bool past_cache = outgrows_cache(bytes * world.ranks, world.ranks);
  for (int step = 0; step < world.ranks; ++step) {
    const int peer = (rank + step) % world.ranks;
    copy(received(world, rank) + peer * bytes, sent(world, peer), bytes, past_cache);
  }
}

// If any two ranks disagree, every rank disagrees with some other, so all return the error.
int do_share(const World& world, int rank, const Call& call) {
  for (const Seat& seat : world.seats) {
    if (!same_collective(seat.call, call)) return CCLGEN_CPU_CCL_INVALID_USAGE;
  }
  const size_t bytes = call.count * element_bytes(call.type);
  switch (call.kind) {
    case Kind::reduce_scatter: reduce_scatter(world, rank, call, bytes); break;
    case Kind::all_gather: all_gather(world, rank, bytes); break;
    case Kind::broadcast:
      copy(call.recv, sent(world, call.peer), bytes, outgrows_cache(bytes, world.ranks));
      break;
    case Kind::split: share_of_split(world, rank); break;
    default: reduce_slice(world, rank, call, bytes);
  }
  return CCLGEN_CPU_CCL_SUCCESS;
}

// Shows the call to the peers and counts this rank in. False if the world is closed.
bool enter(World& world, int rank, const Call& call, uint64_t everyone) {
  // Writing the same arguments again would only take the line out of the peers' caches.
  Call& shown = world.seats[rank].call;
  if (!same_collective(shown, call) || shown.send != call.send || shown.recv != call.recv) shown = call;
  uint64_t entries = everyone - world.ranks;
  while (!world.entries.compare_exchange_weak(entries, entries + 1)) {
    if (entries & World::closed) return false;
  }
  if (entries + 1 == everyone) world.ring_all();
  return true;
}

}  // namespace

bool advance_collective(Operation& operation) {
  cclgen_cpu_comm& comm = *operation.comm;
  if (comm.collectives_done != operation.turn) return false;
  World& world = *comm.world;
  const uint64_t everyone = (operation.turn + 1) * world.ranks;
  const auto move_to = [&](Stage stage) { operation.stage.store(stage, std::memory_order_relaxed); };
  const auto finish = [&](int result) {
    operation.result = result;
    ++comm.collectives_done;
    return true;
  };

  if (operation.stage == Stage::queued) {
    if (!enter(world, comm.rank, operation.call, everyone)) return finish(CCLGEN_CPU_CCL_REMOTE_ERROR);
    move_to(Stage::offered);
  }
  if (operation.stage == Stage::offered) {
    const uint64_t entries = world.entries;
    if ((entries & ~World::closed) < everyone) {
      return (entries & World::closed) && finish(CCLGEN_CPU_CCL_REMOTE_ERROR);
    }
    operation.result = do_share(world, comm.rank, operation.call);
    move_to(Stage::engaged);
    if (++world.exits == everyone) world.ring_all();
  }
  // Every rank has entered and will do its share, so not even an abort cuts this wait short.
  return world.exits >= everyone && finish(operation.result);
}

}  // namespace cclgen_device
