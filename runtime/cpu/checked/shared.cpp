//go:build ignore

// The judgement of a kernel's accesses to shared memory.
#include "grid.h"

namespace cclgen_check {

// A loaded module gets its thread-local memory on first use, which taking the buffer's address was.
void Grid::use_dynamic_shared(uintptr_t start, size_t capacity, size_t bytes) {
  if (!hand_written()) find_segments();
  dynamic_shared_ = {start, capacity};
  dynamic_bytes_ = bytes;
}

void Grid::use_shared_variable(uintptr_t start, size_t bytes) { variable_bytes_[start] = bytes; }

bool Grid::access_dynamic_shared(uintptr_t address, size_t bytes, Use use, uintptr_t pc) {
  const size_t offset = address - dynamic_shared_.start;
  if (offset + bytes <= dynamic_bytes_) return access_shared(address, bytes, use, pc);
  const std::string message = format(
      "an access at offset %zu of dynamic shared memory is past the %zu bytes of its launch", offset, dynamic_bytes_);
  return dynamic_shared_.holds(address, bytes) ? stray(message, {place_of(*thread_, name_of(use, bytes), pc), launch_})
                                               : fault("out-of-bounds", message, name_of(use, bytes), pc);
}

// Each __shared__ variable of a hand-written kernel starts a slot of its own.
bool Grid::access_static_shared(uintptr_t address, size_t bytes, Use use, uintptr_t pc) {
  constexpr size_t slot_bytes = CCLGEN_CHECK_SHARED_ALIGNMENT;
  const uintptr_t slot = address - address % slot_bytes;
  auto variable = variable_bytes_.find(slot);
  if (variable == variable_bytes_.end() && address - slot >= slot_bytes * 3 / 4)
    variable = variable_bytes_.find(slot + slot_bytes);
  if (variable == variable_bytes_.end() || Span{variable->first, variable->second}.holds(address, bytes))
    return access_shared(address, bytes, use, pc);
  return fault("out-of-bounds",
               format("an access at offset %lld of a __shared__ variable of %zu bytes is out of its bounds",
                      static_cast<long long>(address - variable->first), variable->second),
               name_of(use, bytes), pc);
}

inline Grid::SharedByte& Grid::shared_byte(uintptr_t address) {
  const uintptr_t number = address / shared_page_bytes;
  if (number != shared_page_number_) {
    std::unique_ptr<SharedByte[]>& page = shared_pages_[number];
    if (!page) page = std::make_unique<SharedByte[]>(shared_page_bytes);
    shared_page_ = page.get();
    shared_page_number_ = number;
  }
  return shared_page_[address % shared_page_bytes];
}

// Any two uses within an epoch are unordered, whichever ran first. Of two readers, at least one is
// not the thread that writes next.
bool Grid::access_shared(uintptr_t address, size_t bytes, Use use, uintptr_t pc) {
  const SharedUse now{now_.epoch, now_.thread, use, pc};
  const auto conflicts = [&](const SharedUse& earlier) {
    if (earlier.thread == now.thread || now_.follows(earlier.thread, earlier.epoch)) return false;
    if (earlier.use == Use::write || use == Use::write) return true;
    return earlier.use != use && earlier.use != Use::swap && use != Use::swap;
  };
  std::optional<SharedUse> rival;
  bool reads_leftovers = false;
  for (uintptr_t at = address; at < address + bytes; ++at) {
    SharedByte& byte = shared_byte(at);
    unsigned char& value = *reinterpret_cast<unsigned char*>(at);
    if (byte.block_epoch != now_.block_epoch) {
      byte.block_epoch = now_.block_epoch;
      byte.written = false;
      value = poison;
    }
    if (!byte.written && use != Use::write) {
      reads_leftovers = true;
      if (fills(pc)) value = trial_->filler.at(at);
    }
    byte.written |= use != Use::read;
    for (const SharedUse* earlier : {&byte.writer, &byte.readers[0], &byte.readers[1]}) {
      if (conflicts(*earlier)) rival = *earlier;
    }
    if (use == Use::read) {
      if (byte.readers[0].thread != now.thread) byte.readers[1] = byte.readers[0];
      byte.readers[0] = now;
    } else if (use == Use::write || byte.writer.epoch != now.epoch) {
      byte.writer = now;
    } else if (byte.writer.thread != now.thread) {
      byte.readers[1] = now;  // a second thread's atomic, which the first thread's plain use races with
    }
  }
  if (reads_leftovers && is_new_leftover_read(pc)) {
    Place source = launch_;
    source.what = "its launch, whose blocks each begin with fresh shared memory";
    note_leftover_read(fresh_origin(source, nullptr), name_of(use, bytes) + " of shared memory", pc);
  }
  return !rival || report_shared_race(*rival, now, address, bytes);
}

// A missing barrier shows at many reads, so the write stands for it.
bool Grid::report_shared_race(const SharedUse& earlier, const SharedUse& now, uintptr_t address, size_t bytes) {
  if (trial_) return end_trial("has a race");
  if (is_new_fault(now.use == Use::read ? earlier.pc : now.pc) && !is_doubtful()) {
    Place own = place_of(*thread_, name_of(now.use), now.pc);
    Place other = place_of(threads_[earlier.thread], name_of(earlier.use), 0);
    other.stack = {earlier.pc};  // that thread has moved on from its callers
    own.incidental = now.use == Use::read;
    other.incidental = earlier.use == Use::read;
    report_and_go_on("shared-race",
                     format("no __syncthreads lies between one thread's %s of shared memory and another's %s",
                            name_of(earlier.use).c_str(), name_of(now.use).c_str()),
                     {own, other, launch_});
  }
  doubt(address, bytes);
  return true;
}

}  // namespace cclgen_check
