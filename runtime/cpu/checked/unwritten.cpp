//go:build ignore

#include "unwritten.h"

#include <algorithm>

#include "arena.h"

namespace cclgen_check {
namespace {

constexpr size_t most_reads_shown = 4;

}  // namespace

Origin fresh_origin(Place source, Flag raced) {
  return std::make_shared<const Trail>(Trail{{}, std::move(source), std::move(raced)});
}

Origin after_read(const Origin& origin, const Place& read) {
  if (origin->reads.size() == most_reads_shown) return origin;
  const auto longer = std::make_shared<Trail>(*origin);
  longer->reads.push_back(read);
  return longer;
}

Gaps after_read(Gaps gaps, const Place& read) {
  std::map<Origin, Origin> extended;
  for (Gap& gap : gaps) {
    Origin& longer = extended[gap.origin];
    if (!longer) longer = after_read(gap.origin, read);
    gap.origin = longer;
  }
  return gaps;
}

Gaps merged(Gaps gaps, size_t element_bytes) {
  std::stable_sort(gaps.begin(), gaps.end(), [](const Gap& a, const Gap& b) { return a.begin < b.begin; });
  Gaps apart;
  for (Gap& gap : gaps) {
    gap.begin = std::max(gap.begin / element_bytes * element_bytes, apart.empty() ? 0 : apart.back().end);
    gap.end = (gap.end + element_bytes - 1) / element_bytes * element_bytes;
    if (gap.begin >= gap.end) continue;
    if (!apart.empty() && apart.back().end == gap.begin && apart.back().origin == gap.origin) {
      apart.back().end = gap.end;
    } else {
      apart.push_back(std::move(gap));
    }
  }
  return apart;
}

bool Unwritten::empty() const {
  std::lock_guard lock(mutex_);
  return by_end_.empty();
}

Gaps Unwritten::within(size_t begin, size_t end) const {
  std::lock_guard lock(mutex_);
  Gaps gaps;
  for (auto at = by_end_.upper_bound(begin); begin < end && at != by_end_.end() && at->second.begin < end; ++at) {
    const Gap& gap = at->second;
    gaps.push_back({std::max(gap.begin, begin) - begin, std::min(gap.end, end) - begin, gap.origin});
  }
  return gaps;
}

void Unwritten::assign(size_t begin, size_t end, const Gaps& gaps) {
  if (begin == end) return;
  std::lock_guard lock(mutex_);
  for (auto at = by_end_.upper_bound(begin); at != by_end_.end() && at->second.begin < end;) {
    Gap& gap = at->second;
    if (gap.begin < begin) by_end_[begin] = {gap.begin, begin, gap.origin};
    if (gap.end > end) {
      gap.begin = end;
      break;
    }
    at = by_end_.erase(at);
  }
  for (const Gap& gap : gaps) by_end_[begin + gap.end] = {begin + gap.begin, begin + gap.end, gap.origin};
}

void report_unwritten(const std::string& effect, const Origin& origin) {
  if (host_is_misled()) return;
  std::vector<Place> places = origin->reads;
  places.push_back(origin->source);
  for (size_t i = 1; i < places.size(); ++i) places[i].incidental = true;
  report_and_go_on("unwritten",
                   effect + " depends on memory that was never written, and on a GPU holds leftovers; "
                            "write it first, or leave it out",
                   std::move(places), origin->raced);
}

}  // namespace cclgen_check

using namespace cclgen_check;

void cclgen_check_argument(int rank, const char* label, const void* data, size_t bytes, int role) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(data);
  const auto owner = bytes > 0 ? find_owner(address, bytes, rank) : nullptr;
  if (!owner) return;
  const size_t begin = address - reinterpret_cast<uintptr_t>(owner->base);
  Gaps gaps;
  if (role == CCLGEN_CHECK_OUTPUT) {
    const Place source{rank, format("%s, which holds nothing when the call begins", label), "", 0, "", {}};
    gaps.push_back({0, bytes, fresh_origin(source, owner->spoiled)});
  } else if (role == CCLGEN_CHECK_RESULT) {
    // What was left alone has no line to blame, and its poison fails the verification.
    const Trail* last = nullptr;
    for (const Gap& gap : owner->unwritten.within(begin, begin + bytes)) {
      if (!gap.origin->reads.empty() && gap.origin.get() != last) report_unwritten(label, gap.origin);
      last = gap.origin.get();
    }
  }
  owner->unwritten.assign(begin, begin + bytes, gaps);
}
