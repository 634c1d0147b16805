//go:build ignore

#include "host_limits.h"

#include <sys/resource.h>

#include <atomic>
#include <cstdio>
#include <cstring>

namespace cclgen_device {
namespace {

std::atomic<bool> claimed{false}, noted{false};
char message[640];

size_t limit_on(int resource) {
  rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : SIZE_MAX;
}

template <class... Arguments>
void append(const char* pattern, Arguments... arguments) {
  const size_t used = std::strlen(message);
  std::snprintf(message + used, sizeof message - used, pattern, arguments...);
}

}  // namespace

size_t data_limit() { return limit_on(RLIMIT_DATA); }
size_t address_space_limit() { return limit_on(RLIMIT_AS); }

void note_host_limit(const char* refused) {
  if (claimed.exchange(true)) return;
  append("this machine cannot give the cpu backend %s", refused);
  const bool data = data_limit() != SIZE_MAX, addresses = address_space_limit() != SIZE_MAX;
  if (data) append("; data is limited to %zu MiB (ulimit -d)", data_limit() >> 20);
  if (addresses) append("; address space is limited to %zu MiB (ulimit -v)", address_space_limit() >> 20);
  if (std::strstr(refused, "thread") && limit_on(RLIMIT_NPROC) != SIZE_MAX)
    append("; threads are limited to %zu (ulimit -u)", limit_on(RLIMIT_NPROC));
  if (!data && !addresses) append("; %s", "free memory, a control group or vm.max_map_count may be the limit");
  append("; %s", "raise the limit, or use fewer ranks or smaller sizes");
  noted = true;
}

void forget_host_limit() {
  noted = false;
  message[0] = '\0';
  claimed = false;
}

}  // namespace cclgen_device

const char* cclgen_cpu_host_limit(void) { return cclgen_device::noted ? cclgen_device::message : nullptr; }
