// Where the ranks that are threads of one process meet.
//
// An allocation, a free or the loading of a kernel may wait in the driver for the work of every device, and
// hold up the other threads' launches meanwhile. That never ends if some ranks have launched a collective
// and others have not. So the ranks meet before and after they issue communication, and other goroutines'
// allocations keep out of the time between.
#ifndef CCLGEN_BRIDGE_MEETING_H
#define CCLGEN_BRIDGE_MEETING_H

#include <atomic>
#include <cstdint>
#include <thread>

class Meeting {
 public:
  explicit Meeting(int ranks) : ranks(ranks) {}

  // These return false if this rank or another has given up. end follows begin, whatever that returned.
  template <typename GivesUp>
  bool begin(GivesUp gives_up) {
    const bool met = attend(gives_up);
    ++issuing;
    inside = true;
    while (met && allocating > 0 && !gives_up()) std::this_thread::yield();
    return met;
  }

  template <typename GivesUp>
  bool end(GivesUp gives_up) {
    const bool met = attend(gives_up);
    inside = false;
    --issuing;
    return met;
  }

  template <typename Call>
  int between_collectives(Call call) {
    // A progress callback runs inside a step's communication, and cannot wait for its end.
    for (++allocating; issuing > 0 && !inside; ++allocating) {
      --allocating;
      std::this_thread::yield();
    }
    const int code = call();
    --allocating;
    return code;
  }

 private:
  template <typename GivesUp>
  bool attend(GivesUp gives_up) {
    if (gives_up()) abandoned = true;
    if (abandoned) return false;
    const uint64_t all = (arrivals++ / ranks + 1) * ranks;
    for (; arrivals < all; std::this_thread::yield()) {
      if (gives_up()) abandoned = true;
      if (abandoned) return false;
    }
    return true;
  }

  const uint64_t ranks;
  std::atomic<uint64_t> arrivals{0};
  std::atomic<int> issuing{0}, allocating{0};  // threads
  std::atomic<bool> abandoned{false};
  static inline thread_local bool inside = false;
};

#endif
