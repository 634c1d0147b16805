//go:build ignore

#include "footprint.h"

#include <cstring>

#include "../machine.h"

namespace cclgen_check {
namespace {

uint64_t mask_of(size_t offset, size_t bytes) { return ~uint64_t{0} >> (64 - bytes) << offset % 64; }

// Calls visit(begin, end) for each run of set bits.
template <class Visit>
void each_run(uint64_t bits, Visit visit) {
  while (bits != 0) {
    const uint64_t carried = bits + (bits & -bits);  // clears the lowest run, and sets the bit after it
    visit(__builtin_ctzll(bits), carried ? __builtin_ctzll(carried) : 64);
    bits &= carried;
  }
}

// One in another block races with any later write. Of two in this one, at least one does.
void join(Stamp& kept, const Moment& now) {
  if (now.races_with(kept)) {
    if (!now.in_other_block(kept)) kept |= Moment::and_others;
  } else {
    kept = now.stamp();
  }
}

// The system would sooner kill the process than refuse it memory.
void require_room_for_a_page() {
  constexpr unsigned pages_between_looks = 512;
  constexpr int64_t reserve = 192 << 20;
  static __thread unsigned pages = 0;
  if (++pages % pages_between_looks == 0 && cclgen_device::free_memory() < reserve) throw std::bad_alloc();
}

}  // namespace

Footprint::Footprint(std::shared_ptr<const Allocation> allocation)
    : was_spoiled(*allocation->spoiled),
      allocation_(std::move(allocation)),
      start_(reinterpret_cast<uintptr_t>(allocation_->base)),
      bytes_(allocation_->bytes),
      had_gaps_(!allocation_->unwritten.empty()),
      pages_(bytes_ / page_bytes + 1) {}

inline Stamp* Footprint::Page::stamps(Role role) {
  if (!cells[role]) cells[role] = std::make_unique<Stamp[]>(page_bytes >> cell_shift);
  return cells[role].get();
}

void Footprint::Page::split_cells(unsigned shift) {
  for (std::unique_ptr<Stamp[]>& coarse : cells) {
    if (!coarse) continue;
    auto fine = std::make_unique<Stamp[]>(page_bytes >> shift);
    for (size_t cell = 0; cell < page_bytes >> shift; ++cell) fine[cell] = coarse[cell >> (cell_shift - shift)];
    coarse = std::move(fine);
  }
  cell_shift = shift;
}

Footprint::Page& Footprint::new_page(size_t index) {
  require_room_for_a_page();
  Page& page = *(pages_[index] = std::make_unique<Page>());
  if (!had_gaps_) return page;
  for (const Gap& gap : allocation_->unwritten.within(index * page_bytes, (index + 1) * page_bytes)) {
    for (size_t at = gap.begin, piece; at < gap.end; at += piece) {
      piece = std::min(gap.end - at, line_bytes - at % line_bytes);
      page.lines[at / line_bytes].leftovers |= mask_of(at, piece);
    }
  }
  return page;
}

template <class Visit>
inline void Footprint::each_line(uintptr_t address, size_t bytes, Visit visit) {
  for (size_t offset = address - start_, end = offset + bytes, piece; offset < end; offset += piece) {
    piece = std::min(end - offset, line_bytes - offset % line_bytes);
    Page* const page = pages_[offset / page_bytes].get();
    visit(page ? *page : new_page(offset / page_bytes), offset, piece, mask_of(offset, piece));
  }
}

inline void Footprint::note_change(Page& page, size_t offset, uint64_t mask) {
  if (!page.before) {
    const size_t first = offset - offset % page_bytes, bytes = std::min(page_bytes, bytes_ - first);
    page.before.reset(new char[bytes]);
    std::memcpy(page.before.get(), allocation_->base + first, bytes);
  }
  Line& line = page.lines[offset % page_bytes / line_bytes];
  line.changed |= mask;
  line.leftovers &= ~mask;
}

// The thread that has drawn a counter's last ticket may reset it, so a write need follow only the last update.
inline Rival Footprint::record_cell(Page& page, size_t cell, Use use, const Moment& now) {
  Rival rival;
  const auto meet = [&](Role role, Use theirs) {
    if (page.cells[role] && now.races_with(page.cells[role][cell])) rival = {page.cells[role][cell], theirs};
  };
  if (use == Use::read) meet(updater, Use::atomic);
  if (use == Use::write) meet(last_updater, Use::atomic);
  if (use == Use::write || use == Use::atomic) meet(reader, Use::read);
  meet(writer, Use::write);

  if (use == Use::read) join(page.stamps(reader)[cell], now);
  if (use == Use::atomic) join(page.stamps(updater)[cell], now);
  if (is_atomic(use)) page.stamps(last_updater)[cell] = now.stamp();
  if (use == Use::write) page.stamps(writer)[cell] = now.stamp();
  return rival;
}

Rival Footprint::record(uintptr_t address, size_t bytes, Use use, uintptr_t pc, const Moment& now) {
  Rival found;
  each_line(address, bytes, [&](Page& page, size_t offset, size_t piece, uint64_t mask) {
    const size_t at = offset % page_bytes, kind = static_cast<size_t>(use);
    page.lines[at / line_bytes].used[kind] |= mask;
    if (!page.first_pc[kind]) page.first_pc[kind] = pc;
    if (use != Use::read) note_change(page, offset, mask);
    if (const unsigned shift = __builtin_ctzll(at | piece); shift < page.cell_shift) page.split_cells(shift);
    for (size_t cell = at >> page.cell_shift; cell < (at + piece) >> page.cell_shift; ++cell) {
      const Rival rival = record_cell(page, cell, use, now);
      if (rival.stamp != Moment::nobody) found = rival;
    }
  });
  return found;
}

bool Footprint::find_leftovers(uintptr_t address, size_t bytes) {
  bool found = false;
  each_line(address, bytes, [&](Page& page, size_t offset, size_t, uint64_t mask) {
    found |= (page.lines[offset % page_bytes / line_bytes].leftovers & mask) != 0;
  });
  return found;
}

void Footprint::fill_leftovers(uintptr_t address, size_t bytes, Filler filler) {
  each_line(address, bytes, [&](Page& page, size_t offset, size_t, uint64_t mask) {
    mask &= page.lines[offset % page_bytes / line_bytes].leftovers;
    note_change(page, offset, mask);
    for (const size_t first = offset - offset % line_bytes; mask != 0; mask &= mask - 1) {
      const size_t at = first + __builtin_ctzll(mask);
      allocation_->base[at] = filler.at(at);
    }
  });
}

void Footprint::undo() const {
  for (size_t index = 0; index < pages_.size(); ++index) {
    const Page* const page = pages_[index].get();
    for (size_t at = 0; page && page->before && at < page_bytes; at += line_bytes) {
      each_run(page->lines[at / line_bytes].changed, [&](size_t begin, size_t end) {
        std::memcpy(allocation_->base + index * page_bytes + at + begin, &page->before[at + begin], end - begin);
      });
    }
  }
}

void Footprint::append_touches(std::vector<Touch>& touches) const {
  for (const Use use : {Use::read, Use::write, Use::atomic, Use::swap}) {
    const size_t first = touches.size(), kind = static_cast<size_t>(use);
    for (size_t index = 0; index < pages_.size(); ++index) {
      const Page* const page = pages_[index].get();
      for (size_t at = 0; page && page->first_pc[kind] && at < page_bytes; at += line_bytes) {
        const uint64_t* const used = page->lines[at / line_bytes].used;
        const uint64_t swapped = use == Use::read ? used[static_cast<size_t>(Use::swap)] : 0;
        const size_t offset = index * page_bytes + at;
        each_run(used[kind] & ~swapped, [&](size_t begin, size_t end) {
          if (touches.size() > first && touches.back().end == offset + begin) {
            touches.back().end = offset + end;
          } else {
            touches.push_back({allocation_, offset + begin, offset + end, use != Use::read, page->first_pc[kind],
                               is_atomic(use)});
          }
        });
      }
    }
  }
}

}  // namespace cclgen_check
