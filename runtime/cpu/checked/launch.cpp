//go:build ignore

// Runs a launch, and finds out which of the bytes that it writes depend on leftovers.
//
// The instrumentation shows that a thread loads leftovers, but not what it does with them. It may drop them, as
// it does the unused lanes of a vector. So such a launch is undone and tried again, in the same order of threads,
// with other values in their place. What then comes out differently holds leftovers itself.
#include <cstring>

#include "../host_limits.h"
#include "grid.h"

namespace cclgen_check {
namespace {

// Poison is NaN and -1. These are 0, huge and hugely negative in every type, and then unequal to each other.
constexpr Filler fillers[] = {{0x00}, {0x7b}, {0xfb}, {-1}};

using Blocks = std::map<std::shared_ptr<const Allocation>, Gaps>;

// What a run has left in the memory that it wrote.
class Outcome {
 public:
  explicit Outcome(const std::vector<Touch>& touches) {
    for (const Touch& touch : touches) {
      const char* const base = touch.allocation->base;
      if (touch.write) writes_.push_back({touch, {base + touch.begin, base + touch.end}});
    }
  }

  void restore() const {
    for (const auto& [touch, bytes] : writes_)
      std::memcpy(touch.allocation->base + touch.begin, bytes.data(), bytes.size());
  }

  // Adds the bytes in which the memory differs from it, and returns their number.
  size_t compare(Blocks& differences, const Origin& origin) const {
    size_t count = 0;
    for (const auto& [touch, bytes] : writes_) {
      const char* const now = touch.allocation->base + touch.begin;
      for (size_t i = 0; i < bytes.size(); ++i) {
        const size_t first = i;
        while (i < bytes.size() && bytes[i] != now[i]) ++i;
        if (i > first) differences[touch.allocation].push_back({touch.begin + first, touch.begin + i, origin});
        count += i - first;
      }
    }
    return count;
  }

 private:
  std::vector<std::pair<Touch, std::vector<char>>> writes_;
};

class Trials {
 public:
  Trials(const Launch& launch, const Grid& real, const std::vector<Touch>& touches)
      : launch_(launch), real_(real), outcome_(touches) {}

  // Returns the bytes that depend on leftovers, each with the read that it has them from.
  Blocks run() {
    const std::vector<Grid::LeftoverRead>& reads = real_.leftover_reads();
    Blocks all, blamed;
    Filler telling = fillers[0];
    size_t most = 0;
    for (const Filler filler : fillers) {
      const size_t count = attempt({filler, 0}, all, reads[0].origin);
      if (count > most) most = count, telling = filler;
      if (!fault_.empty()) return blame_fault(filler), Blocks();
    }
    for (size_t i = 0; most > 0 && reads.size() > 1 && i < reads.size(); ++i)
      attempt({telling, reads[i].pc}, blamed, reads[i].origin);
    for (auto& [allocation, gaps] : all) gaps = with_blame(merged(std::move(gaps)), merged(blamed[allocation]));
    return all;
  }

 private:
  size_t attempt(Trial trial, Blocks& differences, const Origin& origin) {
    constexpr uint64_t slack = 1 << 20;
    trial.most_turns = 4 * real_.turns() + slack;
    real_.undo();
    Grid grid(launch_, trial);
    const Outcome other(grid.run());
    fault_ = grid.trial_fault();
    size_t count = outcome_.compare(differences, origin);
    grid.undo();
    outcome_.restore();
    return count + other.compare(differences, origin);
  }

  void blame_fault(Filler filler) {
    const std::string effect = "whether a kernel " + fault_;
    const std::vector<Grid::LeftoverRead>& reads = real_.leftover_reads();
    for (size_t i = 0; reads.size() > 1 && i < reads.size(); ++i) {
      Blocks ignored;
      attempt({filler, reads[i].pc}, ignored, reads[i].origin);
      if (!fault_.empty()) return report_unwritten(effect, reads[i].origin);
    }
    report_unwritten(effect, reads[0].origin);
  }

  // Each gap takes the origin of a blamed one that it meets, or else of any.
  static Gaps with_blame(Gaps gaps, const Gaps& blamed) {
    if (blamed.empty()) return gaps;
    Gaps parts;
    auto next = blamed.begin();
    for (Gap gap : gaps) {
      while (gap.begin < gap.end) {
        while (next->end <= gap.begin && next + 1 != blamed.end()) ++next;
        const size_t end = next->end > gap.begin ? std::min(next->end, gap.end) : gap.end;
        parts.push_back({gap.begin, end, next->origin});
        gap.begin = end;
      }
    }
    return parts;
  }

  const Launch& launch_;
  const Grid& real_;
  const Outcome outcome_;
  std::string fault_;
};

std::vector<Touch> run(Launch launch) {
  Grid grid(launch, std::nullopt);
  const std::vector<Touch> touches = grid.run();
  if (grid.outgrew_stacks()) {
    grid.undo();
    launch.small_stacks = false;
    return run(launch);
  }
  Blocks leftovers;
  // After a fault, the write that a thread has missed may only have been late, or gone astray.
  if (!grid.leftover_reads().empty() && !grid.has_faulted() && !halted())
    leftovers = Trials(launch, grid, touches).run();
  for (const Touch& touch : touches) {
    if (!touch.write) continue;
    touch.allocation->unwritten.assign(touch.begin, touch.end);
    if (grid.has_faulted()) *touch.allocation->spoiled = true;
  }
  for (const auto& [allocation, gaps] : leftovers) {
    for (const Gap& gap : gaps)
      allocation->unwritten.assign(gap.begin, gap.end, {{0, gap.end - gap.begin, gap.origin}});
  }
  return touches;
}

}  // namespace

std::vector<Touch> execute(const cclgen_check_kernel& kernel, const Place& place, uint64_t seed) {
  if (!within_limits(kernel, place)) return {};
  const bool limited = std::min(cclgen_device::data_limit(), cclgen_device::address_space_limit()) != SIZE_MAX;
  return run({kernel, place, seed, limited});
}

}  // namespace cclgen_check
