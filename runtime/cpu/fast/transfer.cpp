//go:build ignore

// Send and receive. A sender lists its operation in the receiver's inbox, and the receiver copies
// straight from the sender's buffer.
//
// A send that is given up stays listed, although its memory goes away. That is safe because it is
// given up only under the inbox's lock and once the channel is dead, and nobody follows a list
// without seeing, under the same lock, that the channel is alive.
#include "copy.h"
#include "world.h"

namespace cclgen_device {
namespace {

bool is_dead(const World& world, int peer) { return world.aborted || world.seats[peer].left; }

bool finish(Operation& operation, int result) {
  operation.result = result;
  operation.stage = Stage::done;
  return true;
}

// Takes the oldest send out of a channel, unless the channel is dead.
Operation* claim(World& world, int receiver, int sender) {
  Seat& seat = world.seats[receiver];
  std::lock_guard<std::mutex> lock(seat.inbox_mutex);
  if (is_dead(world, sender)) return nullptr;
  Channel& channel = seat.inbox[sender];
  Operation* send = channel.first;
  channel.first = send->next_send;
  send->stage = Stage::engaged;
  return send;
}

}  // namespace

void offer_send(Operation& operation) {
  World& world = *operation.comm->world;
  Seat& receiver = world.seats[operation.call.peer];
  {
    std::lock_guard<std::mutex> lock(receiver.inbox_mutex);
    if (is_dead(world, operation.call.peer)) {
      finish(operation, CCLGEN_CPU_CCL_REMOTE_ERROR);
      return;
    }
    Channel& channel = receiver.inbox[operation.comm->rank];
    operation.stage = Stage::offered;
    if (channel.first) {
      channel.last->next_send = &operation;
    } else {
      channel.first = &operation;
    }
    channel.last = &operation;
  }
  receiver.ring();
}

bool advance_send(Operation& operation) {
  const Stage stage = operation.stage;
  if (stage != Stage::offered) return stage == Stage::done;
  World& world = *operation.comm->world;
  const int peer = operation.call.peer;
  const bool dead = is_dead(world, peer);
  if (!dead && peer != operation.comm->rank) return false;

  Seat& receiver = world.seats[peer];
  std::lock_guard<std::mutex> lock(receiver.inbox_mutex);
  if (operation.stage != Stage::offered) return operation.stage == Stage::done;
  if (dead) return finish(operation, CCLGEN_CPU_CCL_REMOTE_ERROR);
  receiver.inbox[peer].first = nullptr;  // the group had no receive for this send, nor for later ones
  return finish(operation, CCLGEN_CPU_CCL_INVALID_USAGE);
}

bool advance_recv(Operation& operation) {
  World& world = *operation.comm->world;
  const Call& call = operation.call;
  const int rank = operation.comm->rank;
  if (is_dead(world, call.peer)) return finish(operation, CCLGEN_CPU_CCL_REMOTE_ERROR);
  Channel& channel = world.seats[rank].inbox[call.peer];
  if (channel.receives_done != operation.turn) return false;
  if (!channel.first && call.peer != rank) return false;

  ++channel.receives_done;
  if (!channel.first) return finish(operation, CCLGEN_CPU_CCL_INVALID_USAGE);
  Operation* send = claim(world, rank, call.peer);
  if (!send) return finish(operation, CCLGEN_CPU_CCL_REMOTE_ERROR);

  const size_t bytes = call.count * element_bytes(call.type);
  const bool fits = bytes == send->call.count * element_bytes(send->call.type);
  if (fits && bytes > 0) copy(call.recv, send->call.send, bytes, outgrows_cache(bytes, world.ranks));
  const int result = fits ? CCLGEN_CPU_CCL_SUCCESS : CCLGEN_CPU_CCL_INVALID_USAGE;
  finish(*send, result);  // from here on, the sender may free it
  world.seats[call.peer].ring();
  return finish(operation, result);
}

}  // namespace cclgen_device
