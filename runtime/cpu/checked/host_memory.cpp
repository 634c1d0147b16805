//go:build ignore

#include "host_memory.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "host.h"

namespace cclgen_check {

__thread bool host_holds_leftovers;

namespace {

struct Leftovers {
  static constexpr size_t page_bytes = 256;

  Unwritten pageable;  // by address
  std::unordered_map<uintptr_t, std::array<char, page_bytes>> pages;
  Gaps read;  // by the last access
  std::vector<char> read_bytes;

  // What a pageable byte held when it got its leftovers.
  char& held(uintptr_t address) { return pages[address / page_bytes][address % page_bytes]; }
};

Leftovers& leftovers() {
  thread_local Leftovers own;
  return own;
}

// The linker may have given this file instrumented copies of library templates, which must not come back here.
class Unwatched {
 public:
  Unwatched() : outermost_(depth_++ == 0) { host_holds_leftovers = false; }
  ~Unwatched() {
    if (outermost_) host_holds_leftovers = !leftovers().read.empty() || !leftovers().pageable.empty();
    --depth_;
  }

 private:
  static inline __thread int depth_ = 0;
  const bool outermost_;
};

void judge_last_read() {
  const Gaps read = std::exchange(leftovers().read, {});
  if (!read.empty()) report_unwritten("host code", read[0].origin);
}

}  // namespace

// Pageable memory is freed and written unseen, so a gap there counts only while it holds what it did.
Gaps HostRange::gaps() const {
  const Unwatched unwatched;
  const size_t begin = address - (owner ? reinterpret_cast<uintptr_t>(owner->base) : 0);
  Gaps gaps = (owner ? owner->unwritten : leftovers().pageable).within(begin, begin + bytes);
  if (owner) return gaps;
  const auto is_stale = [&](const Gap& gap) {
    for (uintptr_t at = address + gap.begin; at < address + gap.end; ++at) {
      if (*reinterpret_cast<const char*>(at) != leftovers().held(at)) return true;
    }
    return false;
  };
  gaps.erase(std::remove_if(gaps.begin(), gaps.end(), is_stale), gaps.end());
  return gaps;
}

void HostRange::assign(const Gaps& gaps, const void* contents) const {
  const Unwatched unwatched;
  if (owner) {
    const size_t begin = address - reinterpret_cast<uintptr_t>(owner->base);
    owner->unwritten.assign(begin, begin + bytes, gaps);
  } else if (host_thread().kernel != 0) {
    leftovers().pageable.assign(address, address + bytes, gaps);
    for (const Gap& gap : gaps) {
      for (size_t i = gap.begin; i < gap.end; ++i) leftovers().held(address + i) = static_cast<const char*>(contents)[i];
    }
  }
}

void note_host_use(const HostRange& range, bool write, uintptr_t pc) {
  const Unwatched unwatched;
  Leftovers& own = leftovers();
  if (write && range.bytes == own.read_bytes.size())
    return range.assign(std::exchange(own.read, {}), own.read_bytes.data());
  judge_last_read();
  if (write) return range.assign();
  const Gaps gaps = range.gaps();
  if (gaps.empty()) return;
  own.read = after_read(gaps, host_place(format("host read of %zu bytes", range.bytes), pc));
  const char* const first = reinterpret_cast<const char*>(range.address);
  own.read_bytes.assign(first, first + range.bytes);
}

void note_host_copy(const HostRange& to, const HostRange& from, uintptr_t pc) {
  const Unwatched unwatched;
  judge_last_read();
  const Gaps gaps = from.gaps();
  if (gaps.empty()) return to.assign();
  to.assign(after_read(gaps, host_place(format("host copy of %zu bytes", to.bytes), pc)),
            reinterpret_cast<const void*>(from.address));
}

void end_host_uses() {
  const Unwatched unwatched;
  judge_last_read();
  leftovers().pageable.assign(0, SIZE_MAX);
  leftovers().pages.clear();
}

}  // namespace cclgen_check
