//go:build cclgen_check

#include "check_footprint.h"

namespace cclgen_check {

Footprint::Footprint(std::shared_ptr<const Allocation> allocation, size_t* budget)
    : allocation_(std::move(allocation)),
      start_(reinterpret_cast<uintptr_t>(allocation_->base)),
      bytes_(allocation_->bytes),
      budget_(budget),
      pages_(bytes_ / page_bytes + 1) {}

inline Footprint::Page& Footprint::page_at(size_t offset) {
  std::unique_ptr<Page>& page = pages_[offset / page_bytes];
  if (__builtin_expect(!page, 0)) {
    page = std::make_unique<Page>();
    if (*budget_ > 0) {
      --*budget_;
      page->words = std::make_unique<Word[]>(page_bytes / word_bytes);
    }
  }
  return *page;
}

// A word remembers one reader and one writer. Where threads share a word's bytes among them it
// remembers none, so that a race may be missed but is never made up.
inline Rival Footprint::record_in_line(size_t offset, size_t bytes, Use use, uintptr_t pc,
                                       const Moment& now) {
  Page& page = page_at(offset);
  const size_t at = offset % page_bytes;
  const bool write = use != Use::read;
  uint64_t* const line = page.touched[at / 64];
  const uint64_t mine = ~uint64_t{0} >> (64 - bytes) << at % 64;
  const uint64_t before[] = {line[0], line[1]};
  line[write] |= mine;
  if (!page.first_pc[write]) page.first_pc[write] = pc;
  if (!page.words || !now.fits_stamp()) return {};

  const uint32_t stamp = now.stamp();
  for (size_t index = at / word_bytes; index * word_bytes < at + bytes; ++index) {
    Word& word = page.words[index];
    const uint64_t whole = uint64_t{0xf} << index * word_bytes % 64, part = whole & mine;
    if ((before[1] & part) && now.races_with(word.writer)) return {word.writer, true};
    if (write && use != Use::swap && (before[0] & part) && now.races_with(word.reader))
      return {word.reader, false};
    uint32_t& owner = write ? word.writer : word.reader;
    const uint64_t owned = before[write] & whole;
    if (is_atomic(use)) {
      owner = Moment::nobody;
    } else if (owned == 0) {
      owner = stamp;
    } else if (owned == part && now.races_with(owner)) {
      // A reader in another block races with any later write. Of two in this one, at least one does.
      if (!now.in_other_block(owner)) owner |= Moment::and_others;
    } else if (owner != stamp) {
      owner = (owned & ~part) == 0 ? stamp : Moment::several;
    }
  }
  return {};
}

Rival Footprint::record(uintptr_t address, size_t bytes, Use use, uintptr_t pc, const Moment& now) {
  for (size_t offset = address - start_, end = offset + bytes; offset < end;) {
    const size_t piece = std::min(end - offset, 64 - offset % 64);
    const Rival rival = record_in_line(offset, piece, use, pc, now);
    if (rival.stamp != Moment::nobody) return rival;
    offset += piece;
  }
  return {};
}

void Footprint::append_touches(std::vector<Touch>& touches) const {
  for (const bool write : {false, true}) {
    const size_t first = touches.size();
    const auto add = [&](size_t begin, size_t end, uintptr_t pc) {
      if (touches.size() > first && touches.back().end == begin) {
        touches.back().end = end;
      } else {
        touches.push_back({allocation_, begin, end, write, pc});
      }
    };
    for (size_t index = 0; index < pages_.size(); ++index) {
      const Page* const page = pages_[index].get();
      for (size_t line = 0; page && page->first_pc[write] && line < page_bytes / 64; ++line) {
        const size_t offset = index * page_bytes + line * 64;
        for (uint64_t bits = page->touched[line][write]; bits != 0;) {
          const uint64_t carried = bits + (bits & -bits);  // clears the lowest run, and sets the bit after it
          add(offset + __builtin_ctzll(bits), offset + (carried ? __builtin_ctzll(carried) : 64),
              page->first_pc[write]);
          bits &= carried;
        }
      }
    }
  }
}

}  // namespace cclgen_check
