//go:build ignore

#include "encoding.h"

#include <link.h>

#include <cstring>
#include <string_view>
#include <type_traits>

namespace cclgen_check {
namespace {

// Return addresses travel relative to the binary, and mean something only in the same build of it.
struct Binary {
  uintptr_t base = 0;
  uint64_t build = 0;  // a hash of its notes, which hold the build's id
};

int examine(dl_phdr_info* object, size_t, void* found) {
  const uintptr_t anchor = reinterpret_cast<uintptr_t>(&examine);
  std::string notes;
  bool is_ours = false;
  for (int i = 0; i < object->dlpi_phnum; ++i) {
    const auto& segment = object->dlpi_phdr[i];
    const uintptr_t start = object->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_NOTE) notes.append(reinterpret_cast<const char*>(start), segment.p_memsz);
    is_ours |= segment.p_type == PT_LOAD && anchor - start < segment.p_memsz;
  }
  if (is_ours) *static_cast<Binary*>(found) = {object->dlpi_addr, std::hash<std::string>()(notes)};
  return is_ours;
}

const Binary& own_binary() {
  static const Binary binary = [] {
    Binary found;
    dl_iterate_phdr(examine, &found);
    return found;
  }();
  return binary;
}

// Writer and Reader walk the same lists of fields below.
struct Writer {
  std::vector<char> out;

  void raw(const void* start, size_t bytes) {
    out.insert(out.end(), static_cast<const char*>(start), static_cast<const char*>(start) + bytes);
  }
  size_t length(size_t own) {
    raw(&own, sizeof own);
    return own;
  }
  void data(const Bytes& bytes) {
    if (length(bytes ? bytes->size() : 0) > 0) raw(bytes->data(), bytes->size());
  }
};

struct Reader {
  std::string_view in;
  bool sound = true;

  void raw(void* start, size_t bytes) {
    sound &= bytes <= in.size();
    if (!sound || bytes == 0) return;
    std::memcpy(start, in.data(), bytes);
    in.remove_prefix(bytes);
  }
  size_t length(size_t given) {
    raw(&given, sizeof given);
    sound &= given <= in.size();
    return sound ? given : 0;
  }
  void data(Bytes& bytes) {
    std::vector<char> read(length(0));
    raw(read.data(), read.size());
    bytes = std::make_shared<const std::vector<char>>(std::move(read));
  }
};

template <class Archive>
void field(Archive& archive, Place& place);
template <class Archive>
void field(Archive& archive, Gap& gap);

template <class Archive, class T>
void field(Archive& archive, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    archive.raw(&value, sizeof value);
  } else {
    value.resize(archive.length(value.size()));
    if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      archive.raw(value.data(), value.size() * sizeof value[0]);
    } else {
      for (auto& element : value) field(archive, element);
    }
  }
}

template <class Archive, class... T>
void fields(Archive& archive, T&... values) {
  (field(archive, values), ...);
}

template <class Archive>
void field(Archive& archive, Place& place) {
  Binary origin = own_binary();
  fields(archive, place.rank, place.what, place.file, place.line, place.step, place.stack, origin);
  if (origin.build != own_binary().build) place.stack.clear();
  for (uintptr_t& address : place.stack) address += own_binary().base - origin.base;
}

template <class Archive>
void field(Archive& archive, Gap& gap) {
  Trail trail = gap.origin ? *gap.origin : Trail();
  bool raced = trail.raced && *trail.raced;
  fields(archive, gap.begin, gap.end, trail.reads, trail.source, raced);
  trail.raced = std::make_shared<std::atomic<bool>>(raced);
  gap.origin = std::make_shared<const Trail>(std::move(trail));
}

template <class Archive>
void walk(Archive& archive, Message& message) {
  Stall& stall = message.stall;
  fields(archive, message.from, message.channel, message.communicator, message.number, message.signature,
         message.place, message.color, message.key, message.gaps, message.spoiled);
  fields(archive, stall.sent, stall.received, stall.barriers, stall.in_barrier, stall.places, stall.in_split,
         stall.in_transfer, stall.in_shutdown, stall.communicator, stall.later);
  archive.data(message.data);
}

}  // namespace

std::vector<char> encode(Message message) {
  Writer writer;
  walk(writer, message);
  return std::move(writer.out);
}

std::optional<Message> decode(const std::vector<char>& bytes) {
  Reader reader{{bytes.data(), bytes.size()}};
  Message message;
  walk(reader, message);
  if (!reader.sound || !reader.in.empty()) return std::nullopt;
  return message;
}

}  // namespace cclgen_check
