// What the device's test programs share.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <thread>
#include <vector>

#include "cclgen_cpu.h"

// What the program is trying, for the message of a check that fails.
inline thread_local char context[200];

#define CHECK(condition)                                                                  \
  do {                                                                                    \
    if (!(condition)) {                                                                   \
      std::fprintf(stderr, "%s:%d: %s [%s]\n", __FILE__, __LINE__, #condition, context); \
      std::_Exit(1);                                                                      \
    }                                                                                     \
  } while (0)

#define OK(call) CHECK((call) == 0)

inline int64_t live(int resource) {
  int64_t made, alive;
  cclgen_cpu_count(resource, &made, &alive);
  return alive;
}

// Runs body as each rank of a new world.
inline void on_ranks(int ranks, const std::function<void(cclgen_cpu_comm*, int)>& body) {
  cclgen_cpu_unique_id id;
  OK(cclgen_cpu_get_unique_id(&id, {}));
  std::vector<std::thread> threads;
  for (int rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      cclgen_cpu_comm* comm;
      OK(cclgen_cpu_comm_init_rank(&comm, ranks, id, rank, {}));
      body(comm, rank);
      OK(cclgen_cpu_comm_destroy(comm, {}));
    });
  }
  for (std::thread& thread : threads) thread.join();
}
