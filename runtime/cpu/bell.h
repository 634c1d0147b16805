// How a rank waits: it polls for a moment, and then sleeps until another rank rings its bell.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace cclgen_device {

class alignas(64) Bell {
 public:
  // Bells are never freed, so one may be rung after its thread has gone. Threads may share a bell.
  static Bell& of_this_thread();

  // Call it after a sequentially consistent write to what the owner polls. It only reads unless
  // the owner sleeps.
  void ring() {
    if (sleepers_.load() > 0) wake();
  }

  // Returns once poll has returned true. When ranks outnumber cores, polling would take the core
  // from the very rank that is waited for.
  template <class Poll>
  void wait(bool crowded, Poll poll) {
    if (crowded ? poll() : spin(poll)) return;
    ++sleepers_;
    for (;;) {
      const uint32_t seen = rings_.load();
      if (poll()) break;
      sleep(seen);
    }
    --sleepers_;
  }

 private:
  // Polls for about as long as it takes to sleep and be woken.
  template <class Poll>
  static bool spin(Poll& poll) {
    using Clock = std::chrono::steady_clock;
    Clock::time_point deadline;
    for (int round = 0;; ++round) {
      for (int i = 0; i < 64; ++i) {
        if (poll()) return true;
        relax();
      }
      const Clock::time_point now = Clock::now();
      if (round == 0) deadline = now + std::chrono::microseconds(100);
      if (now >= deadline) return false;
    }
  }

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
  }

  // Returns when rings_ differs from seen, or sooner.
  void sleep(uint32_t seen);
  void wake();

  std::atomic<uint32_t> rings_{0};
  std::atomic<int> sleepers_{0};
};

}  // namespace cclgen_device
