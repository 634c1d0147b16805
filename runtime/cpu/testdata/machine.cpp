// Moving between cores, and copies past the cache.
#include <sched.h>

#include <numeric>

#include "../fast/copy.h"
#include "check.h"

using namespace cclgen_device;

namespace {

void copies_exactly_its_range() {
  std::vector<unsigned char> from(512);
  std::iota(from.begin(), from.end(), 1);
  for (size_t start = 0; start < 70; ++start) {
    for (const size_t bytes : {1, 63, 64, 65, 200}) {
      std::snprintf(context, sizeof context, "%zu bytes at %zu", bytes, start);
      std::vector<unsigned char> got(512), want(512);
      std::copy_n(&from[3], bytes, &want[start]);
      copy(&got[start], &from[3], bytes, true);
      CHECK(got == want);
    }
  }
}

#ifdef __linux__
void moves_off_a_taken_core() {
  cpu_set_t allowed, after;
  OK(sched_getaffinity(0, sizeof allowed, &allowed));
  for (int vacant = 0; vacant < max_cores; ++vacant) {
    if (!CPU_ISSET(vacant, &allowed)) continue;
    std::snprintf(context, sizeof context, "only core %d is vacant", vacant);
    const auto taken = std::bitset<max_cores>().set().reset(vacant);
    // The thread is not bound there, so the system may move it on before it looks.
    bool arrived = false;
    for (int attempt = 0; attempt < 20 && !arrived; ++attempt) {
      move_off(taken);
      arrived = current_core() == vacant;
    }
    CHECK(arrived);
  }
  move_off(std::bitset<max_cores>().set());
  OK(sched_getaffinity(0, sizeof after, &after));
  CHECK(CPU_EQUAL(&allowed, &after));
}

void stays_where_it_is_bound() {
  const int core = current_core();
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(core, &only);
  OK(sched_setaffinity(0, sizeof only, &only));
  move_off(std::bitset<max_cores>().set(core));
  CHECK(current_core() == core && usable_cores() == 1);
}
#endif

}  // namespace

int main() {
  copies_exactly_its_range();
#ifdef __linux__
  moves_off_a_taken_core();
  stays_where_it_is_bound();
#endif
}
