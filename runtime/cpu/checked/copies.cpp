//go:build ignore

// Compares what ranks must hold equal copies of. Each sends its copy to the holder before it, which compares
// the two whenever it has both. So no rank waits, and the order of their calls is left as it is.
#include <algorithm>

#include "device.h"

namespace cclgen_check {

void Device::compare_copies(uint64_t name, uint64_t number) {
  const Message* const own = peek(name, Channel::copy, rank, number);
  const Message* const other = own ? peek(name, Channel::copy, own->key, number) : nullptr;
  if (other == nullptr) return;
  const std::vector<char>&a = *own->data, &b = *other->data;
  if (a != b) {
    const size_t element = own->color, byte = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
    const std::string where = a.size() > element ? format(", first at element %zu", byte / element) : "";
    report("unequal-copies",
           format("ranks %d and %d must pass the same values, but they differ%s", rank, other->from, where.c_str()),
           {own->place, other->place});
  }
  mailbox.erase({name, Channel::copy, other->from, number});
  mailbox.erase({name, Channel::copy, rank, number});
}

}  // namespace cclgen_check

using namespace cclgen_check;

void cclgen_check_copy(const cclgen_check_holding* held) {
  Message message;
  message.channel = Channel::copy;
  message.from = message.place.rank = held->rank;
  message.place.what = held->what;
  Device* const device = current_device(message.place);
  if (device == nullptr || halted()) return;
  Touch touch;
  if (held->on_device && resolve(held->data, held->bytes, false, message.place, &touch) != Resolved::allocation)
    return;
  const char* const first = static_cast<const char*>(held->data);
  message.data = std::make_shared<const std::vector<char>>(first, first + held->bytes);
  message.communicator = std::hash<std::string>()(held->name);
  message.color = held->element_bytes;
  message.key = held->next;
  Lock lock(device->mutex);
  message.number = device->copies[message.communicator]++;
  if (held->previous >= 0) device->post(held->previous, message);
  if (held->next < 0) return;
  device->mailbox[{message.communicator, message.channel, message.from, message.number}] = message;
  device->compare_copies(message.communicator, message.number);
}
