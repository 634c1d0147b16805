//go:build cclgen_check

#include "check_host_memory.h"

#include <algorithm>
#include <utility>

#include "check_host.h"

namespace cclgen_check {

__thread bool host_holds_leftovers;

namespace {

struct Leftovers {
  Unwritten pageable;  // by address
  Gaps read;           // by the last access
  size_t read_bytes = 0;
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

// Pageable memory is freed and written unseen, so a gap there counts only while it still holds the poison.
Gaps HostRange::gaps() const {
  const Unwatched unwatched;
  const size_t begin = address - (owner ? reinterpret_cast<uintptr_t>(owner->base) : 0);
  Gaps gaps = (owner ? owner->unwritten : leftovers().pageable).within(begin, begin + bytes);
  if (owner) return gaps;
  const auto* const first = reinterpret_cast<const unsigned char*>(address);
  const auto is_stale = [&](const Gap& gap) {
    return std::any_of(first + gap.begin, first + gap.end, [](unsigned char byte) { return byte != poison; });
  };
  gaps.erase(std::remove_if(gaps.begin(), gaps.end(), is_stale), gaps.end());
  return gaps;
}

void HostRange::assign(const Gaps& gaps) const {
  const Unwatched unwatched;
  if (owner) {
    const size_t begin = address - reinterpret_cast<uintptr_t>(owner->base);
    owner->unwritten.assign(begin, begin + bytes, gaps);
  } else if (host_thread().kernel != 0) {
    leftovers().pageable.assign(address, address + bytes, gaps);
  }
}

void note_host_use(const HostRange& range, bool write, uintptr_t pc) {
  const Unwatched unwatched;
  Leftovers& own = leftovers();
  if (write && range.bytes == own.read_bytes) return range.assign(std::exchange(own.read, {}));
  judge_last_read();
  if (write) return range.assign({});
  const Gaps gaps = range.gaps();
  if (gaps.empty()) return;
  own.read = after_read(gaps, host_place(format("host read of %zu bytes", range.bytes), pc));
  own.read_bytes = range.bytes;
}

void note_host_copy(const HostRange& to, const HostRange& from, uintptr_t pc) {
  const Unwatched unwatched;
  judge_last_read();
  const Gaps gaps = from.gaps();
  to.assign(gaps.empty() ? gaps : after_read(gaps, host_place(format("host copy of %zu bytes", to.bytes), pc)));
}

void end_host_uses() {
  const Unwatched unwatched;
  judge_last_read();
  leftovers().pageable.assign(0, SIZE_MAX);
}

}  // namespace cclgen_check
