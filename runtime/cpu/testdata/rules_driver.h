// The scenarios of rules.cpp about what waits in the driver: allocations, and aborts.
#pragma once

#include <utility>

inline void allocate_and_free() {
  void* block = nullptr;
  cclgen_cpu_malloc(&block, kBytes, HERE);
  cclgen_cpu_free(block, HERE);
}

inline void swap_with_peer(Rank& r) {
  Group group;
  r.send(r.x, 4, r.peer());
  r.recv(r.y, 4, r.peer());
}

// Rank 0's collective can never end. It then aborts the idle communicator, and the busy one.
inline void abort_both(Rank& r, bool together) {
  r.split();
  if (r.rank == 0) r.sum(r.x, r.y, r.comm, r.a);
  r.meet();
  cclgen_cpu_comm *idle = std::exchange(r.other, nullptr), *busy = std::exchange(r.comm, nullptr);
  std::thread first([&] { cclgen_cpu_comm_abort(idle, HERE); });
  if (!together) first.join();
  cclgen_cpu_comm_abort(busy, HERE);
  if (together) first.join();
}

// Rank 1 stays away from the split until rank 0 has aborted it.
inline void abort_a_split(Rank& r) {
  static std::atomic<bool> aborted{false};
  if (r.rank == 1) {
    while (!aborted) std::this_thread::yield();
    return;
  }
  std::atomic<bool> entered{false};
  std::thread inside = in_kernel(r, 1, false, [&] { entered = true, r.split(); });
  while (!entered) std::this_thread::yield();
  for (int naps = 0; naps < 5; ++naps) dawdle();
  cclgen_cpu_comm_abort(r.comm, HERE);
  inside.join();
  aborted = true;
}
