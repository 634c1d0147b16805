//go:build cclgen_check

// Allocation, and the judgement of address ranges.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "check_arena.h"
#include "machine.h"

namespace cclgen_check {
namespace {

constexpr size_t granule = 64 << 10;  // a multiple of any page size
constexpr size_t huge_page = 2 << 20;
constexpr size_t guard_bytes = 256;
// Left over for stacks, the Go heap and the records of running kernels.
constexpr int64_t reserve = 256 << 20;
// So much may be handed out after one look at the machine, which is too slow for each small block.
constexpr int64_t max_credit = 16 << 20;

size_t round_up(size_t n, size_t step) { return (n + step - 1) / step * step; }

struct Record {
  std::shared_ptr<const Allocation> allocation;
  std::optional<Place> freed;

  uintptr_t start() const { return reinterpret_cast<uintptr_t>(allocation->base); }
  uintptr_t end() const { return start() + allocation->bytes; }
  bool holds(uintptr_t address, size_t bytes) const {
    return address >= start() && address <= end() && bytes <= end() - address;
  }
  bool usable_by(int device) const {
    return device < 0 || allocation->pinned || allocation->device == device;
  }
};

class Arena {
 public:
  // The whole range is readable and writable, so faulty host code can go on after its report.
  Arena() {
    for (size_t bytes = size_t{1} << 45; bytes >= size_t{1} << 28; bytes /= 2) {
      void* area =
          mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (area == MAP_FAILED) continue;
      madvise(area, bytes, MADV_NOHUGEPAGE);
      madvise(area, bytes, MADV_DONTDUMP);
      // The margins take wild indices. The gap is no power of two, as a wrapped index would be.
      first_ = next_ = round_up(reinterpret_cast<uintptr_t>(area) + bytes / 32, granule);
      limit_ = reinterpret_cast<uintptr_t>(area) + bytes - bytes / 32;
      gap_ = round_up(bytes / 100003, granule) + granule;
      arena_start = reinterpret_cast<uintptr_t>(area);
      arena_bytes = bytes;
      return;
    }
  }

  void* allocate(size_t bytes, bool pinned, const Place& made) {
    std::unique_lock<std::mutex> lock(mutex_);
    if (bytes >= limit_ - first_ || !afford(bytes)) return nullptr;
    char* const base = reinterpret_cast<char*>(take(bytes));
    if (!base) return nullptr;
    records_[reinterpret_cast<uintptr_t>(base)] = {
        std::make_shared<Allocation>(Allocation{base, bytes, made.rank, pinned, made}), std::nullopt};
    unpoisoned_ += bytes;
    lock.unlock();
    if (bytes >= 2 * huge_page) madvise(base, round_up(bytes, granule), MADV_HUGEPAGE);
    std::memset(base, 0xff, bytes + guard_bytes);
    unpoisoned_ -= bytes;
    return base;
  }

  // Returns the record as it was, and frees the block if it is live and of that kind.
  std::optional<Record> release(uintptr_t address, bool pinned, const Place& freed) {
    std::lock_guard<std::mutex> lock(mutex_);
    Record* const record = nearest(address);
    if (!record) return std::nullopt;
    const Record before = *record;
    if (record->start() == address && !record->freed && record->allocation->pinned == pinned) {
      record->freed = freed;
      const size_t span = round_up(record->allocation->bytes + guard_bytes, granule);
      madvise(record->allocation->base, span, MADV_DONTNEED);
      madvise(record->allocation->base, span, MADV_NOHUGEPAGE);
    }
    return before;
  }

  std::optional<Record> record_near(uintptr_t address) {
    std::lock_guard<std::mutex> lock(mutex_);
    const Record* const record = nearest(address);
    return record ? std::optional<Record>(*record) : std::nullopt;
  }

  std::shared_ptr<const Allocation> owner(uintptr_t address, size_t bytes, int device) {
    std::lock_guard<std::mutex> lock(mutex_);
    const Record* const record = nearest(address);
    const bool good = record && !record->freed && record->holds(address, bytes) && record->usable_by(device);
    return good ? record->allocation : nullptr;
  }

  // Poison touches every page, so the machine already counts all other live blocks as used.
  int64_t available() const {
    const int64_t pending = unpoisoned_, free = cclgen_device::free_memory();
    return std::max<int64_t>(free - free / 4 - reserve - pending, 0);
  }

 private:
  Record* nearest(uintptr_t address) {
    auto after = records_.upper_bound(address + gap_ / 2);
    if (after == records_.begin()) return nullptr;
    Record& record = std::prev(after)->second;
    return address < record.end() + gap_ / 2 ? &record : nullptr;
  }

  bool afford(int64_t bytes) {
    if (bytes > credit_) {
      const int64_t left = available();
      if (left < bytes) return false;
      credit_ = std::min(left, bytes + max_credit);
    }
    credit_ -= bytes;
    return true;
  }

  // Addresses come round again only when the range is used up, and freed blocks are then forgotten.
  uintptr_t take(size_t bytes) {
    const size_t span = round_up(bytes + guard_bytes, granule) + gap_;
    for (int laps = 0; laps < 2;) {
      if (next_ + span > limit_) {
        next_ = first_;
        ++laps;
        continue;
      }
      const auto in_the_way = records_.lower_bound(next_);
      if (in_the_way == records_.end() || in_the_way->first >= next_ + span) return (next_ += span) - span;
      if (in_the_way->second.freed) {
        records_.erase(in_the_way);
      } else {
        next_ = round_up(in_the_way->second.end() + guard_bytes, granule) + gap_;
      }
    }
    return 0;
  }

  std::mutex mutex_;
  std::map<uintptr_t, Record> records_;
  uintptr_t first_ = 0, next_ = 0, limit_ = 0;
  size_t gap_ = 0;
  int64_t credit_ = 0;
  std::atomic<int64_t> unpoisoned_{0};
};

// Never destroyed, because ranks may still run while the process exits.
Arena& arena() {
  static Arena* const instance = new Arena;
  return *instance;
}

std::vector<Place> with_history(std::vector<Place> places, const Record& record) {
  if (record.freed) places.push_back(*record.freed);
  places.push_back(record.allocation->made);
  return places;
}

}  // namespace

std::string describe(const Allocation& allocation) {
  return allocation.pinned ? format("%zu bytes of pinned host memory", allocation.bytes)
                           : format("%zu bytes of device %d's memory", allocation.bytes, allocation.device);
}

bool is_mapped(uintptr_t address) {
  unsigned char resident;
  return mincore(reinterpret_cast<void*>(address - address % sysconf(_SC_PAGESIZE)), 1, &resident) == 0;
}

void* allocate(size_t bytes, bool pinned, const Place& made) { return arena().allocate(bytes, pinned, made); }

bool release(void* block, bool pinned, const Place& freed) {
  if (!block) return true;
  const uintptr_t address = reinterpret_cast<uintptr_t>(block);
  const std::optional<Record> record = arena().release(address, pinned, freed);
  if (!record) {
    report("bad-free", "a pointer is freed that no allocation of the device returned", {freed});
    return false;
  }
  const char* fault = nullptr;
  if (record->start() != address) {
    fault = "is freed through a pointer that is not its start";
  } else if (record->freed) {
    fault = "is freed twice";
  } else if (record->allocation->pinned != pinned) {
    fault = pinned ? "is freed as pinned host memory" : "is freed as device memory";
  } else {
    return true;
  }
  report("bad-free", format("a block of %s %s", describe(*record->allocation).c_str(), fault),
         with_history({freed}, *record));
  return false;
}

std::shared_ptr<const Allocation> find_owner(uintptr_t address, size_t bytes, int device) {
  return arena().owner(address, bytes, device);
}

std::shared_ptr<const Allocation> owner_of(uintptr_t address, size_t bytes, int device,
                                           const std::vector<Place>& places) {
  if (auto owner = find_owner(address, bytes, device)) return owner;
  const std::optional<Record> record = arena().record_near(address);
  if (!record) {
    report("out-of-bounds",
           format("an access of %zu bytes is far from every allocation; an index may have overflowed", bytes),
           places);
    return nullptr;
  }
  const std::string access =
      format("an access of %zu bytes at offset %lld of a block of %s", bytes,
             static_cast<long long>(address - record->start()), describe(*record->allocation).c_str());
  const std::vector<Place> all = with_history(places, *record);
  if (record->freed) {
    report("use-after-free", access + " comes after the block was freed", all);
  } else if (!record->usable_by(device)) {
    report("wrong-device", access + format(" is made by device %d", device), all);
  } else {
    report("out-of-bounds", access + " is out of its bounds", all);
  }
  return nullptr;
}

Resolved resolve(const void* start, size_t bytes, bool write, const Place& call, Touch* touch) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(start);
  auto owner = (in_arena(address) ? find_owner : find_variable)(address, bytes, call.rank);
  if (!owner && !in_arena(address)) {
    if (bytes == 0 || is_mapped(address)) return Resolved::pageable;
    report("out-of-bounds", format("%zu bytes at %p belong to no allocation", bytes, start), {call});
    return Resolved::reported;
  }
  if (!owner) owner = owner_of(address, bytes, call.rank, {call});
  if (!owner) return Resolved::reported;
  const size_t begin = static_cast<const char*>(start) - owner->base;
  *touch = {std::move(owner), begin, begin + bytes, write, 0};
  return Resolved::allocation;
}

}  // namespace cclgen_check

int64_t cclgen_cpu_available_memory(void) { return cclgen_check::arena().available(); }
