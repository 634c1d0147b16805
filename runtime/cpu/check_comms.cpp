//go:build cclgen_check

// Making, splitting and ending communicators on the checked device.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

#include "check_device.h"
#include "resources.h"

using namespace cclgen_check;

namespace {

// No two processes of a world make the same one.
uint64_t new_id() {
  static std::atomic<uint64_t> last{0};
  const cclgen_device::Wire* const wire = cclgen_device::attached_wire();
  return ++last * CCLGEN_CPU_MAX_DEVICES + (wire ? wire->rank : 0);
}

constexpr const char* mixed_group = "a communicator is made inside a group that also communicates";

uint64_t mix(uint64_t a, uint64_t b) {
  uint64_t x = (a ^ (b + 0x9e3779b97f4a7c15u)) * 0xbf58476d1ce4e5b9u;
  x = (x ^ (x >> 29)) * 0x94d049bb133111ebu;
  return x ^ (x >> 32);
}

int refuse(const char* rule, std::string message, std::vector<Place> places) {
  report(rule, std::move(message), std::move(places));
  return CCLGEN_CPU_CCL_INVALID_USAGE;
}

int duplicate_device(int device, std::vector<Place> places) {
  return refuse("duplicate-device", format("device %d is two ranks of one communicator", device),
                std::move(places));
}

Comm* new_comm(Device& device, uint64_t id, std::vector<int> members, const Place& made) {
  Comm& comm = device.comms.emplace_back();
  comm.device = &device;
  comm.id = id;
  comm.blocks = communicators_block();
  comm.rank = static_cast<int>(std::find(members.begin(), members.end(), device.rank) - members.begin());
  comm.members = std::move(members);
  note_made(&comm, CCLGEN_CPU_COMMUNICATORS, made);
  return &comm;
}

// Tells `audience` of this rank's colour and key, and waits until `count` ranks have told theirs. It
// returns their messages, sorted by key and then as in audience, or none on a halted device.
std::vector<Message> meet(Device& device, Lock& lock, Message own, const std::vector<int>& audience,
                          size_t count, bool is_split) {
  own.channel = Channel::membership;
  for (const int rank : audience) device.post(rank, own);
  const auto arrived = [&] {
    std::vector<Message> messages;
    for (const int rank : audience) {
      if (const Message* message = device.peek(own.communicator, own.channel, rank, own.number))
        messages.push_back(*message);
    }
    return messages;
  };
  if (!device.block(lock, {own.place, [&] { return arrived().size() >= count; }, is_split})) return {};
  std::vector<Message> messages = arrived();
  std::stable_sort(messages.begin(), messages.end(),
                   [](const Message& a, const Message& b) { return a.key < b.key; });
  return messages;
}

bool release_comm(Comm* comm, const Place& call) {
  if (!note_released(comm, CCLGEN_CPU_COMMUNICATORS, call)) return false;
  if (comm->from_split) cclgen_device::count_released(CCLGEN_CPU_SPLITS);
  return true;
}

// How long other threads get to begin their aborts.
constexpr std::chrono::seconds abort_patience{5};

// Unfinished work of a communicator that nobody has ended.
const Work* spinning(const Device& device) {
  for (const Comm& comm : device.comms) {
    if (!comm.ended && comm.last && !device.has_finished(comm.last->clock)) return comm.last.get();
  }
  return nullptr;
}

}  // namespace

int cclgen_cpu_get_unique_id(cclgen_cpu_unique_id* id, cclgen_cpu_site) {
  if (!id) return CCLGEN_CPU_CCL_INVALID_ARGUMENT;
  const uint64_t number = new_id();
  *id = {};
  std::memcpy(id->internal, &number, sizeof number);
  return CCLGEN_CPU_CCL_SUCCESS;
}

int cclgen_cpu_comm_init_rank(Comm** comm, int ranks, cclgen_cpu_unique_id id, int rank,
                              cclgen_cpu_site site) {
  Message own;
  own.place = here(format("ncclCommInitRank as rank %d of %d", rank, ranks), site);
  note_made(nullptr, CCLGEN_CPU_COMMUNICATORS, own.place);
  Device* const device = current_device(own.place);
  if (!comm || !device || rank < 0 || rank >= ranks)
    return refuse("invalid-call", "the rank is not among the ranks", {own.place});
  if (!outside_group(own.place, mixed_group)) return CCLGEN_CPU_CCL_INVALID_USAGE;
  std::memcpy(&own.communicator, id.internal, sizeof own.communicator);
  own.number = UINT64_MAX;  // splits count from 0
  own.color = ranks;
  own.key = rank;
  std::vector<int> everyone(device->ranks);
  std::iota(everyone.begin(), everyone.end(), 0);

  Lock lock(device->mutex);
  if (!device->joined.insert(own.communicator).second) return duplicate_device(device->rank, {own.place});
  const std::vector<Message> messages = meet(*device, lock, own, everyone, ranks, false);
  std::vector<int> members;
  for (const Message& message : messages) {
    if (message.color != ranks || message.key != static_cast<int>(members.size())) {
      return refuse("mismatch", "ranks disagree on the size of a communicator, or claim one place in it",
                    {own.place, message.place});
    }
    members.push_back(message.from);
  }
  if (members.empty()) return CCLGEN_CPU_CCL_REMOTE_ERROR;
  *comm = new_comm(*device, own.communicator, members, own.place);
  return CCLGEN_CPU_CCL_SUCCESS;
}

int cclgen_cpu_comm_init_all(Comm** comms, int ranks, const int* devices, cclgen_cpu_site site) {
  Place call = here("ncclCommInitAll", site);
  if (!comms || ranks < 1) return CCLGEN_CPU_CCL_INVALID_ARGUMENT;
  if (!outside_group(call, mixed_group)) return CCLGEN_CPU_CCL_INVALID_USAGE;
  std::vector<int> members(ranks);
  for (int i = 0; i < ranks; ++i) {
    members[i] = devices ? devices[i] : i;
    if (std::count(members.begin(), members.begin() + i, members[i]) > 0)
      return duplicate_device(members[i], {call});
  }
  const uint64_t id = new_id();
  int code = CCLGEN_CPU_CCL_SUCCESS;
  for (int i = 0; i < ranks; ++i) {
    call.rank = members[i];
    Device* const device = current_device(call);
    if (device == nullptr) return CCLGEN_CPU_CCL_INVALID_ARGUMENT;
    Lock lock(device->mutex);
    comms[i] = new_comm(*device, id, members, call);
    code = end_call(*comms[i], call);
  }
  return code;
}

int cclgen_cpu_comm_split(Comm* parent, int color, int key, Comm** part, cclgen_cpu_site site) {
  Message own;
  own.place = here(color == CCLGEN_CPU_NO_COLOR ? "ncclCommSplit with no colour"
                                                : format("ncclCommSplit with colour %d", color),
                   site);
  if (halted() || !require_alive(parent, CCLGEN_CPU_COMMUNICATORS, own.place))
    return CCLGEN_CPU_CCL_INVALID_USAGE;
  if (!part || color < CCLGEN_CPU_NO_COLOR)
    return refuse("invalid-call", "a colour is negative, or there is nowhere to put the result", {own.place});
  if (!outside_group(own.place, mixed_group)) return CCLGEN_CPU_CCL_INVALID_USAGE;
  note_made(nullptr, CCLGEN_CPU_COMMUNICATORS, own.place);  // before it can wait, and with no colour too
  Device& device = *parent->device;
  Lock lock(device.mutex);
  if (!device.require_settled(own.place)) return CCLGEN_CPU_CCL_INVALID_USAGE;
  if (parent->last && !parent->last->happens_before(device.host_clock)) {
    return refuse(
        "split-pending",
        "a communicator is split while its work may be pending, which can deadlock; wait for that work first",
        {own.place, parent->last->place});
  }
  own.communicator = parent->id;
  own.number = parent->splits++;
  own.color = color;
  own.key = key;
  if (parent->blocks) parent->occupant = own.place;
  const std::vector<Message> messages =
      meet(device, lock, own, parent->members, parent->members.size(), true);
  parent->occupant.reset();
  if (messages.empty()) return CCLGEN_CPU_CCL_REMOTE_ERROR;

  cclgen_device::add_to_count(CCLGEN_CPU_SPLITS, 1, color != CCLGEN_CPU_NO_COLOR);
  *part = nullptr;
  if (color == CCLGEN_CPU_NO_COLOR) return end_call(*parent, own.place);
  std::vector<int> members;
  for (const Message& message : messages) {
    if (message.color == color) members.push_back(message.from);
  }
  Comm* const made = new_comm(device, mix(mix(parent->id, own.number), color), members, own.place);
  made->from_split = true;
  return end_call(*parent, own.place, [=] { *part = made; });
}

int cclgen_cpu_comm_destroy(Comm* comm, cclgen_cpu_site site) {
  const Place call = here("ncclCommDestroy, which waits for the communicator's work", site);
  if (!release_comm(comm, call)) return CCLGEN_CPU_CCL_INVALID_ARGUMENT;
  Lock lock(comm->device->mutex);
  comm->ended = true;
  if (comm->last) comm->device->synchronize(lock, comm->last->clock, call);
  return CCLGEN_CPU_CCL_SUCCESS;
}

// What runs after an aborted collective works on garbage, so nothing more is run, and only aborts are judged.
int cclgen_cpu_comm_abort(Comm* comm, cclgen_cpu_site site) {
  const Place call = here("ncclCommAbort", site);
  if (!release_comm(comm, call)) return CCLGEN_CPU_CCL_INVALID_ARGUMENT;
  Device& device = *comm->device;
  Lock lock(device.mutex);
  halt();
  if (comm->occupant) {
    report_abort("abort-in-call",
                 "a communicator is aborted, and so freed, while a thread is inside it; wait for that call, or "
                 "make the communicator non-blocking",
                 {call, *comm->occupant}, false);
  }
  comm->ended = true;
  device.changed.notify_all();
  if (!device.changed.wait_for(lock, abort_patience, [&] { return cclgen_check_failed() || !spinning(device); })) {
    report_abort("abort-order",
                 "an abort waits for the device, where the work of another communicator spins until that is "
                 "aborted too; abort them all at once, each on a thread",
                 {call, spinning(device)->place}, true);
  }
  return CCLGEN_CPU_CCL_SUCCESS;
}

int cclgen_cpu_comm_count(const Comm* comm, int* ranks, cclgen_cpu_site site) {
  if (!ranks || !require_alive(comm, CCLGEN_CPU_COMMUNICATORS, here("ncclCommCount", site)))
    return CCLGEN_CPU_CCL_INVALID_ARGUMENT;
  *ranks = comm->size();
  return CCLGEN_CPU_CCL_SUCCESS;
}

int cclgen_cpu_comm_rank(const Comm* comm, int* rank, cclgen_cpu_site site) {
  if (!rank || !require_alive(comm, CCLGEN_CPU_COMMUNICATORS, here("ncclCommUserRank", site)))
    return CCLGEN_CPU_CCL_INVALID_ARGUMENT;
  *rank = comm->rank;
  return CCLGEN_CPU_CCL_SUCCESS;
}
