// Which bytes hold leftovers: they were never written, or were copied or computed from such bytes. To move
// leftovers around, or to compute on padding, is legal. They are a fault once a result or the host depends on them.
#pragma once

#include <map>
#include <mutex>

#include "findings.h"

namespace cclgen_check {

// Where some leftovers come from.
struct Trail {
  std::vector<Place> reads;  // that have passed them on, earliest first
  Place source;
  Flag raced;  // set if the source has a race, so that its write may only have been late
};
using Origin = std::shared_ptr<const Trail>;

Origin fresh_origin(Place source, Flag raced);
Origin after_read(const Origin& origin, const Place& read);

// Bytes [begin, end) of leftovers.
struct Gap {
  size_t begin, end;
  Origin origin;
};
using Gaps = std::vector<Gap>;  // ascending, and apart

Gaps after_read(Gaps gaps, const Place& read);

// Joins gaps that are in any order, and may overlap. Each grows to whole elements.
Gaps merged(Gaps gaps, size_t element_bytes = 1);

// The gaps of one block of memory. Those that it gives and takes count from `begin`.
class Unwritten {
 public:
  bool empty() const;
  Gaps within(size_t begin, size_t end) const;
  void assign(size_t begin, size_t end, const Gaps& gaps = {});

 private:
  mutable std::mutex mutex_;
  std::map<size_t, Gap> by_end_;
};

// `effect` completes "... depends on memory that was never written".
void report_unwritten(const std::string& effect, const Origin& origin);

}  // namespace cclgen_check
