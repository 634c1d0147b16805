//go:build cclgen_check

// The judgement of each access that a kernel makes outside its own stack.
#include <link.h>

#include "check_arena.h"
#include "check_grid.h"

namespace cclgen_check {
namespace {

std::string name_of(Use use) {
  return use == Use::read ? "read" : use == Use::write ? "write" : "atomic update";
}
std::string name_of(Use use, size_t bytes) { return name_of(use) + format(" of %zu bytes", bytes); }

template <class T>
bool overlaps(const T& variable, uintptr_t address, size_t bytes) {
  const uintptr_t start = reinterpret_cast<uintptr_t>(&variable);
  return address < start + sizeof variable && start < address + bytes;
}

}  // namespace

// __shared__ variables are thread-local ones of the kernel's module, and constants its read-only data.
void Grid::find_segments() {
  const auto visit = [](dl_phdr_info* module, size_t, void* self) {
    Grid& grid = *static_cast<Grid*>(self);
    grid.constants_.clear();
    grid.shared_ = {};
    bool has_kernel = false;
    for (int i = 0; i < module->dlpi_phnum; ++i) {
      const auto& segment = module->dlpi_phdr[i];
      const Span span{module->dlpi_addr + segment.p_vaddr, segment.p_memsz};
      if (segment.p_type == PT_TLS) {
        grid.shared_ = {reinterpret_cast<uintptr_t>(module->dlpi_tls_data), segment.p_memsz};
      } else if (segment.p_type == PT_GNU_RELRO || (segment.p_type == PT_LOAD && !(segment.p_flags & PF_W))) {
        grid.constants_.push_back(span);
        has_kernel |= span.holds(reinterpret_cast<uintptr_t>(grid.kernel_.thread), 1);
      }
    }
    return static_cast<int>(has_kernel);
  };
  dl_iterate_phdr(visit, this);
}

// A loaded module gets its thread-local memory on first use, which taking the buffer's address was.
void Grid::use_dynamic_shared(uintptr_t start, size_t capacity, size_t bytes) {
  if (!hand_written()) find_segments();
  dynamic_shared_ = {start, capacity};
  dynamic_bytes_ = bytes;
}

bool Grid::access(uintptr_t address, size_t bytes, Use use, uintptr_t pc) {
  if (--accesses_left_ == 0) wait(Thread::State::ready, {}, pc);
  if (is_atomic(use)) now_.acquired = last_fence_;
  Footprint*& footprint = recent_[pc / 4 % std::size(recent_)];
  if (!footprint || !footprint->holds(address, bytes)) {
    if (!in_arena(address) && !is_variable(address, bytes))
      return access_outside_arena(address, bytes, use, pc);
    footprint = footprint_of(address, bytes, use, pc);
    if (!footprint) return false;
  }
  const Rival rival = footprint->record(address, bytes, use, pc, now_);
  return rival.stamp == Moment::nobody || report_race(*footprint, address, bytes, use, pc, rival);
}

bool Grid::is_variable(uintptr_t address, size_t bytes) const {
  return hand_written() && !shared_.holds(address, bytes) && find_variable(address, bytes, launch_.rank);
}

Footprint* Grid::footprint_of(uintptr_t address, size_t bytes, Use use, uintptr_t pc) {
  for (Footprint& footprint : footprints_) {
    if (footprint.holds(address, bytes)) return &footprint;
  }
  auto owner = (in_arena(address) ? find_owner : find_variable)(address, bytes, launch_.rank);
  if (!owner)
    owner = owner_of(address, bytes, launch_.rank, {place_of(*thread_, name_of(use, bytes), pc), launch_});
  return owner ? &footprints_.emplace_back(std::move(owner), &race_budget_) : nullptr;
}

bool Grid::report_race(const Footprint& footprint, uintptr_t address, size_t bytes, Use use, uintptr_t pc,
                       Rival rival) {
  const Allocation& allocation = footprint.allocation();
  const Index& index = threads_[Moment::thread_of(rival.stamp)].index;
  const std::string other = rival.stamp & Moment::and_others
                                ? "another thread"
                                : format("thread (%u, %u, %u)", index.x, index.y, index.z);
  report("kernel-race",
         format("nothing orders a thread's %s at offset %zu of a block of %s with a %s there by %s "
                "of %s block of the launch",
                name_of(use).c_str(), address - reinterpret_cast<uintptr_t>(allocation.base),
                describe(allocation).c_str(), rival.wrote ? "write" : "read", other.c_str(),
                now_.in_other_block(rival.stamp) ? "another" : "the same"),
         {place_of(*thread_, name_of(use, bytes), pc), launch_, allocation.made});
  return false;
}

bool Grid::access_outside_arena(uintptr_t address, size_t bytes, Use use, uintptr_t pc) {
  if (dynamic_shared_.holds(address, 1)) {
    const size_t offset = address - dynamic_shared_.start;
    if (offset + bytes <= dynamic_bytes_)
      return access_shared(dynamic_uses_, offset, address, bytes, use, pc);
    return fault(
        "out-of-bounds",
        format("an access at offset %zu of dynamic shared memory is past the %zu bytes of its launch", offset,
               dynamic_bytes_),
        name_of(use, bytes), pc);
  }
  bool built_in = overlaps(running, address, bytes);
  for (const Index* index : {&cclgen_check_thread_index, &cclgen_check_block_index,
                             &cclgen_check_block_extent, &cclgen_check_grid_extent}) {
    built_in |= overlaps(*index, address, bytes);
  }
  if (built_in) {
    return use == Use::read ||
           fault("out-of-bounds", "a kernel writes outside its shared variables", name_of(use, bytes), pc);
  }
  if (shared_.holds(address, bytes)) {
    size_t offset = address - shared_.start;
    if (address > dynamic_shared_.start) offset -= dynamic_shared_.bytes;
    return access_shared(shared_uses_, offset, address, bytes, use, pc);
  }
  for (const Span& constants : constants_) {
    if (use == Use::read && constants.holds(address, bytes)) return true;
  }
  if (is_mapped(address)) {
    return fault("pageable-pointer", "a kernel uses host memory that is not pinned", name_of(use, bytes), pc);
  }
  return fault(
      "out-of-bounds",
      format("a kernel uses the address 0x%zx, which belongs to no allocation", static_cast<size_t>(address)),
      name_of(use, bytes), pc);
}

// Any two uses within an epoch are unordered, whichever ran first. Of two readers, at least one is
// not the thread that writes next.
bool Grid::access_shared(std::vector<SharedByte>& uses, size_t offset, uintptr_t address, size_t bytes,
                         Use use, uintptr_t pc) {
  if (uses.size() < offset + bytes) uses.resize(offset + bytes);
  const SharedUse now{now_.epoch, now_.thread, use, pc};
  const auto conflicts = [&](const SharedUse& earlier) {
    if (earlier.thread == now.thread || now_.follows(earlier.thread, earlier.epoch)) return false;
    if (earlier.use == Use::write || use == Use::write) return true;
    return earlier.use != use && earlier.use != Use::swap && use != Use::swap;
  };
  for (size_t i = 0; i < bytes; ++i) {
    SharedByte& byte = uses[offset + i];
    if (byte.block_epoch != now_.block_epoch) {
      byte.block_epoch = now_.block_epoch;
      reinterpret_cast<unsigned char*>(address)[i] = 0xff;
    }
    for (const SharedUse* earlier : {&byte.writer, &byte.readers[0], &byte.readers[1]}) {
      if (!conflicts(*earlier)) continue;
      Place other = place_of(threads_[earlier->thread], name_of(earlier->use), 0);
      other.stack = {earlier->pc};  // that thread has moved on from its callers
      report("shared-race",
             format("no __syncthreads lies between one thread's %s of shared memory and another's %s",
                    name_of(earlier->use).c_str(), name_of(use).c_str()),
             {place_of(*thread_, name_of(use), pc), other, launch_});
      return false;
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
  return true;
}

}  // namespace cclgen_check
