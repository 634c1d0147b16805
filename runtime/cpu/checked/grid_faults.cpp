//go:build ignore

// What a grid does about a fault: report it, take it for the effect of an earlier one, or end a trial.
#include <cstring>

#include "grid.h"

namespace cclgen_check {
namespace {

constexpr size_t most_leftover_reads = 16;
constexpr uint64_t most_turns_since_fault = 1 << 20;

}  // namespace

std::string name_of(Use use) {
  return use == Use::read ? "read" : use == Use::write ? "write" : "atomic update";
}

std::string name_of(Use use, size_t bytes) { return name_of(use) + format(" of %zu bytes", bytes); }

// Only an integer can steer a thread, and a float's bits make no small one.
void Grid::doubt(uintptr_t address, size_t bytes) {
  uint64_t value = 0;
  if (bytes == 4 || bytes == 8) std::memcpy(&value, reinterpret_cast<const void*>(address), bytes);
  doubt_ = std::max(doubt_, value > 0 && value < 1 << 24 ? Doubt::index : Doubt::data);
}

// A thread that has read the wrong value may spin for ever.
bool Grid::has_turns_left() {
  ++turns_;
  if (trial_) return turns_ <= trial_->most_turns || end_trial("ends");
  if (!has_faulted() || ++turns_since_fault_ <= most_turns_since_fault) return true;
  halt();
  return false;
}

bool Grid::is_new_fault(uintptr_t pc) { return faulty_pcs_.insert(pc).second; }

bool Grid::end_trial(const std::string& effect) {
  trial_fault_ = effect;
  return false;
}

bool Grid::stop(const char* rule, const std::string& message, std::vector<Place> places, bool wild) {
  if (trial_) return end_trial(format("has the fault %s", rule));
  if (is_doubtful() || (wild && doubt_ != Doubt::none)) {
    halt();
  } else {
    report(rule, message, std::move(places));
  }
  return false;
}

bool Grid::fault(const char* rule, const std::string& message, const std::string& action, uintptr_t pc,
                 cclgen_cpu_site site) {
  Place place = place_of(*thread_, action, pc);
  if (site.file) place.file = site.file;
  place.line = site.line;
  return stop(rule, message, {place, launch_});
}

bool Grid::stray(const std::string& message, std::vector<Place> places) {
  if (trial_) return end_trial("has the fault out-of-bounds");
  if (is_new_fault(places[0].stack[0]) && !is_doubtful())
    report_and_go_on("out-of-bounds", message, std::move(places));
  return true;
}

bool Grid::is_new_leftover_read(uintptr_t pc) const {
  return !trial_ && leftover_reads_.size() < most_leftover_reads &&
         std::none_of(leftover_reads_.begin(), leftover_reads_.end(),
                      [=](const LeftoverRead& read) { return read.pc == pc; });
}

void Grid::note_leftover_read(const Origin& origin, const std::string& action, uintptr_t pc) {
  leftover_reads_.push_back({pc, after_read(origin, place_of(*thread_, action, pc))});
}

}  // namespace cclgen_check
