//go:build cclgen_check

// Finds accesses that conflict although nothing orders them.
#include <algorithm>

#include "check_device.h"

namespace cclgen_check {
namespace {

// Says which access of some work is meant. Within a group that is one call's.
Place place_of(const Work& work, const Touch& touch) {
  Place place = work.place;
  for (const Call& call : work.calls) {
    if (conflict(call.touches, {{touch.allocation, touch.begin, touch.end, true, 0}})) place = call.place;
  }
  place.what += ", which " + describe(touch);
  if (touch.pc != 0) {
    place.stack.insert(place.stack.begin(), touch.pc);
    place.file.clear();
  }
  return place;
}

Place host_place_of(const Touch& touch) {
  Place place = here("host code, which " + describe(touch), {});
  if (touch.pc != 0) place.stack.insert(place.stack.begin(), touch.pc);
  return place;
}

void report_host_race(Place host, const Work& work, const Touch& touch) {
  report("host-race", "the host touches pinned memory that pending work also uses; wait for that work first",
         {std::move(host), place_of(work, touch), touch.allocation->made});
}

}  // namespace

std::string describe(const Touch& touch) {
  return format("%s bytes %zu to %zu of an allocation of %zu", touch.write ? "writes" : "reads", touch.begin,
                touch.end - 1, touch.allocation->bytes);
}

std::optional<std::pair<Touch, Touch>> conflict(const std::vector<Touch>& a, const std::vector<Touch>& b) {
  std::vector<std::pair<const Touch*, int>> all;
  for (const Touch& touch : a) all.emplace_back(&touch, 0);
  for (const Touch& touch : b) all.emplace_back(&touch, 1);
  std::sort(all.begin(), all.end(), [](const auto& x, const auto& y) {
    return std::tie(x.first->allocation, x.first->begin) < std::tie(y.first->allocation, y.first->begin);
  });
  const Touch* farthest[2][2] = {};  // by side, and by whether it writes
  for (const auto& [touch, side] : all) {
    if (touch->begin == touch->end) continue;
    for (const Touch* other : farthest[1 - side]) {
      if (other && other->allocation == touch->allocation && other->end > touch->begin &&
          (other->write || touch->write)) {
        return side == 0 ? std::pair(*touch, *other) : std::pair(*other, *touch);
      }
    }
    const Touch*& own = farthest[side][touch->write];
    if (!own || own->allocation != touch->allocation || own->end < touch->end) own = touch;
  }
  return std::nullopt;
}

void Device::check_races(const Work& work) {
  for (const auto& other : history) {
    if (other.get() == &work || other->happens_before(work.clock) || work.happens_before(other->clock))
      continue;
    if (const auto pair = conflict(other->touches, work.touches)) {
      Place first = place_of(*other, pair->first), second = place_of(work, pair->second);
      if (other->id > work.id) std::swap(first, second);
      return report(
          "race",
          "work on two streams touches the same memory and nothing orders it; record an event after the "
          "first, and make the second's stream wait for it",
          {first, second});
    }
  }
  for (const HostTouch& host_touch : host_history) {
    if (work.id > host_touch.issued || work.happens_before(host_touch.clock)) continue;
    if (const auto pair = conflict({host_touch.touch}, work.touches)) {
      return report_host_race(host_touch.place, work, pair->second);
    }
  }
}

void Device::check_host_access(const Touch& touch) {
  bool unknown_touches = false;
  for (const auto& work : history) {
    if (work->happens_before(host_clock)) continue;
    unknown_touches |= work->run && work->touches.empty();
    for (const Touch& other : work->touches) {
      if (other.allocation == touch.allocation && other.begin < touch.end && touch.begin < other.end &&
          (other.write || touch.write)) {
        return report_host_race(host_place_of(touch), *work, other);
      }
    }
  }
  if (!unknown_touches) return;
  for (HostTouch& earlier : host_history) {
    Touch& range = earlier.touch;
    if (earlier.issued == issued && range.allocation == touch.allocation && range.write == touch.write &&
        touch.begin <= range.end && range.begin <= touch.end) {
      range.begin = std::min(range.begin, touch.begin);
      range.end = std::max(range.end, touch.end);
      return;
    }
  }
  host_history.push_back({touch, host_clock, issued, host_place_of(touch)});
}

void Device::check_nothing_pending(uint64_t kernel) {
  for (auto work = history.rbegin(); work != history.rend(); ++work) {
    if ((*work)->kernel != kernel || (*work)->happens_before(host_clock)) continue;
    return report(
        "pending-work",
        "a call returns while its work may still be running; synchronise each stream, or join them with "
        "events and synchronise the last",
        {(*work)->place, here("the return from the call", {})});
  }
}

void host_touches(const Touch& touch) {
  if (halted()) return;
  Place call;
  call.rank = host_thread().device;
  if (Device* device = current_device(call)) {
    Lock lock(device->mutex);
    device->check_host_access(touch);
  }
}

}  // namespace cclgen_check
