//go:build ignore

// The judgement of each access that a kernel makes outside its own stack.
#include <link.h>

#include <utility>

#include "arena.h"
#include "grid.h"

namespace cclgen_check {
namespace {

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

bool Grid::access(uintptr_t address, size_t bytes, Use use, uintptr_t pc) {
  if (--accesses_left_ == 0) wait(Thread::State::ready, {}, pc);
  if (is_atomic(use)) now_.acquired = last_fence_;
  Footprint*& footprint = recent_[pc / 4 % std::size(recent_)];
  if (!footprint || !footprint->holds(address, bytes)) {
    if (!in_arena(address) && !is_variable(address, bytes))
      return access_outside_arena(address, bytes, use, pc);
    footprint = footprint_of(address, bytes);
    if (!footprint) return access_no_block(address, bytes, use, pc);
  }
  if (use != Use::write) {
    if (footprint->was_spoiled) doubt(address, bytes);
    if (footprint->has_leftovers(address, bytes)) read_leftovers(*footprint, address, bytes, use, pc);
  }
  const Rival rival = footprint->record(address, bytes, use, pc, now_);
  return rival.stamp == Moment::nobody || report_race(*footprint, address, bytes, use, pc, rival);
}

bool Grid::use_block_scope(uintptr_t address, uintptr_t pc) {
  if (!in_arena(address) && !is_variable(address, 1)) return true;
  const Stamp earlier = std::exchange(block_scoped_[address], now_.stamp());
  if (!now_.in_other_block(earlier) || !now_.races_with(earlier)) return true;
  return fault("kernel-race", "two blocks update one address, each atomically only within itself; drop the _block",
               "atomic update", pc);
}

bool Grid::is_variable(uintptr_t address, size_t bytes) const {
  return hand_written() && !shared_.holds(address, bytes) && find_variable(address, bytes, launch_.rank);
}

Footprint* Grid::footprint_of(uintptr_t address, size_t bytes) {
  for (Footprint& footprint : footprints_) {
    if (footprint.holds(address, bytes)) return &footprint;
  }
  auto owner = (in_arena(address) ? find_owner : find_variable)(address, bytes, launch_.rank);
  return owner ? &footprints_.emplace_back(std::move(owner)) : nullptr;
}

bool Grid::access_no_block(uintptr_t address, size_t bytes, Use use, uintptr_t pc) {
  BadRange bad = diagnose(address, bytes, launch_.rank, {place_of(*thread_, name_of(use, bytes), pc), launch_});
  if (!bad.is_near) return stop(bad.rule, bad.message, std::move(bad.places), true);
  bad.places.back().incidental = true;  // one bad index often overruns several blocks
  return stray(bad.message, std::move(bad.places));
}

void Grid::read_leftovers(Footprint& footprint, uintptr_t address, size_t bytes, Use use, uintptr_t pc) {
  if (fills(pc)) footprint.fill_leftovers(address, bytes, trial_->filler);
  if (!is_new_leftover_read(pc)) return;
  const Allocation& allocation = footprint.allocation();
  const size_t offset = address - reinterpret_cast<uintptr_t>(allocation.base);
  const Gaps gaps = allocation.unwritten.within(offset, offset + bytes);
  if (!gaps.empty()) note_leftover_read(gaps[0].origin, name_of(use, bytes) + format(" at offset %zu", offset), pc);
}

// Either side of a race may come first, so a launch has one finding for each block of memory.
bool Grid::report_race(Footprint& footprint, uintptr_t address, size_t bytes, Use use, uintptr_t pc,
                       Rival rival) {
  if (trial_) return end_trial("has a race");
  is_new_fault(pc);
  if (!std::exchange(footprint.raced, true) && !is_doubtful()) {
    const Allocation& allocation = footprint.allocation();
    const Index& index = threads_[Moment::thread_of(rival.stamp)].index;
    const std::string other = rival.stamp & Moment::and_others
                                  ? "another thread"
                                  : format("thread (%u, %u, %u)", index.x, index.y, index.z);
    Place own = place_of(*thread_, name_of(use, bytes), pc);
    own.incidental = true;
    report_and_go_on("kernel-race",
                     format("nothing orders a thread's %s at offset %zu of a block of %s with %s %s there by %s "
                            "of %s block of the launch",
                            name_of(use).c_str(), address - reinterpret_cast<uintptr_t>(allocation.base),
                            describe(allocation).c_str(), is_atomic(rival.use) ? "an" : "a",
                            name_of(rival.use).c_str(), other.c_str(),
                            now_.in_other_block(rival.stamp) ? "another" : "the same"),
                     {own, launch_, allocation.made});
  }
  doubt(address, bytes);
  return true;
}

bool Grid::access_outside_arena(uintptr_t address, size_t bytes, Use use, uintptr_t pc) {
  if (dynamic_shared_.holds(address, 1)) return access_dynamic_shared(address, bytes, use, pc);
  bool built_in = overlaps(running, address, bytes);
  for (const Index* index : {&cclgen_check_thread_index, &cclgen_check_block_index,
                             &cclgen_check_block_extent, &cclgen_check_grid_extent}) {
    built_in |= overlaps(*index, address, bytes);
  }
  if (built_in) {
    return use == Use::read ||
           fault("out-of-bounds", "a kernel writes outside its shared variables", name_of(use, bytes), pc);
  }
  if (shared_.holds(address, bytes)) return access_static_shared(address, bytes, use, pc);
  for (const Span& constants : constants_) {
    if (use == Use::read && constants.holds(address, bytes)) return true;
  }
  if (is_mapped(address)) {
    return fault("pageable-pointer", "a kernel uses host memory that is not pinned", name_of(use, bytes), pc);
  }
  return stop(
      "out-of-bounds",
      format("a kernel uses the address 0x%zx, which belongs to no allocation", static_cast<size_t>(address)),
      {place_of(*thread_, name_of(use, bytes), pc), launch_}, true);
}

}  // namespace cclgen_check
