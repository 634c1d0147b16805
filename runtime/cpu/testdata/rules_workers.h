// The scenarios of rules.cpp in which a rank has several host threads, or waits outside the device.
#pragma once

#include <atomic>

// Longer than the checked device takes to report a stall.
inline void dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds(150)); }

template <class Body>
std::thread in_kernel(const Rank& r, int kernel, bool finished, Body body) {
  return std::thread([=, rank = r.rank] {
    cclgen_cpu_set_device(rank, HERE);
    cclgen_check_enter(kernel, CCLGEN_CHECK_SETUP, true);
    body();
    cclgen_check_leave(finished);
  });
}

enum class Fault { none, unordered, opposite, no_wait };

// Two workers start in turn. The first then returns while the second's work is still pending.
inline void run_workers(Rank& r, Fault fault) {
  r.split();
  cclgen_cpu_comm* const comms[] = {r.comm, r.other};
  cclgen_cpu_stream* const streams[] = {r.a, r.b};
  float* const sums[] = {r.y, r.z};
  const int first = fault == Fault::opposite ? r.rank : 0;
  for (const int w : {first, 1 - first}) {
    if (w != first && fault != Fault::unordered) r.order(streams[first], streams[w]);
    in_kernel(r, 1 + w, false, [&] { r.sum(r.x + w, sums[w], comms[w], streams[w]); }).join();
  }
  const auto finish = [&](int w) {
    return in_kernel(r, 1 + w, true, [&, w] {
      while (fault != Fault::no_wait && cclgen_cpu_stream_query(streams[w], HERE) == CCLGEN_CPU_NOT_READY) {
      }
    });
  };
  if (fault == Fault::opposite) {
    std::thread threads[] = {finish(0), finish(1)};
    for (std::thread& thread : threads) thread.join();
    return;
  }
  for (const int w : {0, 1}) finish(w).join();
  if (fault == Fault::none) CHECK(r.get(r.y) == 100 && r.get(r.z) == 102);
}

// Both ranks have a thread that is blocked, but rank 0 has another, which will release them.
inline void a_kernel_is_slow_to_issue(Rank& r) {
  r.split();
  const auto split_again = [&] {
    cclgen_cpu_comm* part;
    OK(cclgen_cpu_comm_split(r.other, 0, 0, &part, HERE));
    OK(cclgen_cpu_comm_destroy(part, HERE));
  };
  if (r.rank == 1) return r.sum(r.x, r.y, r.comm, r.a), r.finish(), split_again();
  std::atomic<bool> entered{false};
  std::thread slow = in_kernel(r, 1, false, [&] { entered = true, dawdle(), r.sum(r.x, r.y, r.comm, r.a); });
  while (!entered) std::this_thread::yield();
  split_again();
  slow.join();
}

// Rank 1 still says that it is in the barrier when rank 0 has gone on to wait for it.
inline void a_rank_is_slow_to_leave_a_barrier(Rank& r) {
  cclgen_check_host_waits(r.rank, "a barrier");
  r.sum(r.x, r.y, r.comm, r.a);  // in place of a real barrier
  if (r.rank == 0) r.finish();
  if (r.rank == 1) dawdle(), dawdle();
  cclgen_check_host_resumes(r.rank);
  r.sum(r.x, r.z, r.comm, r.a);
  CHECK(r.get(r.z) == 100);
}
