//go:build ignore

#include "machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace cclgen_device {
namespace {

constexpr size_t large_cache = 32 << 20;

// Returns the text behind a newline, so that every line can be found by "\nkey".
std::string read_lines(const std::string& path) {
  std::string text = "\n";
  if (std::FILE* file = std::fopen(path.c_str(), "re")) {
    char chunk[4096];
    while (size_t n = std::fread(chunk, 1, sizeof chunk, file)) text.append(chunk, n);
    std::fclose(file);
  }
  return text;
}

int64_t number_after(const std::string& text, const std::string& key, int64_t otherwise) {
  const size_t at = text.find("\n" + key);
  if (at == std::string::npos) return otherwise;
  const char* start = text.c_str() + at + 1 + key.size();
  char* end = nullptr;
  const int64_t number = std::strtoll(start, &end, 10);
  return end == start ? otherwise : number;
}

struct CgroupVersion {
  const char* marker;  // what precedes the group's path in /proc/self/cgroup
  const char* mount;
  const char* limit;
  const char* usage;
  const char* stat_prefix;
};

constexpr CgroupVersion cgroup_versions[] = {
    {"\n0::", "/sys/fs/cgroup", "/memory.max", "/memory.current", ""},
    {":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_"},
};

int64_t room_in_group(const std::string& folder, const CgroupVersion& version) {
  const int64_t limit = number_after(read_lines(folder + version.limit), "", INT64_MAX);
  if (limit == INT64_MAX) return limit;
  const int64_t usage = number_after(read_lines(folder + version.usage), "", 0);
  // Cached files count as used, but the kernel drops them before it kills anything.
  const std::string stat = read_lines(folder + "/memory.stat"), prefix = version.stat_prefix;
  const int64_t cache =
      number_after(stat, prefix + "inactive_file ", 0) + number_after(stat, prefix + "active_file ", 0);
  return limit - std::max<int64_t>(usage - cache, 0);
}

int64_t room_in_groups(const std::string& root, const CgroupVersion& version) {
  const std::string groups = read_lines(root + "/proc/self/cgroup"), marker = version.marker;
  const size_t at = groups.find(marker);
  if (at == std::string::npos) return INT64_MAX;
  const size_t start = at + marker.size();
  std::string path = groups.substr(start, groups.find('\n', start) - start);
  int64_t room = INT64_MAX;
  for (;;) {
    room = std::min(room, room_in_group(root + version.mount + path, version));
    const size_t parent = path.rfind('/');
    if (parent == std::string::npos) return room;
    path.resize(parent);
  }
}

}  // namespace

int usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

size_t shared_cache_bytes() {
#ifdef _SC_LEVEL3_CACHE_SIZE
  // Some processors report the sum of several caches, and a virtual machine one that it shares with others.
  if (const long bytes = sysconf(_SC_LEVEL3_CACHE_SIZE); bytes > 0) return std::min<size_t>(bytes, large_cache);
#endif
  return large_cache;
}

#ifdef __linux__

int current_core() {
  const int core = sched_getcpu();
  return core < max_cores ? core : -1;
}

void move_off(const std::bitset<max_cores>& taken) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t vacant = allowed;
  for (int core = 0; core < max_cores; ++core) {
    if (taken[core]) CPU_CLR(core, &vacant);
  }
  if (CPU_COUNT(&vacant) > 0 && sched_setaffinity(0, sizeof vacant, &vacant) == 0) {
    sched_setaffinity(0, sizeof allowed, &allowed);
  }
}

#else

int current_core() { return -1; }
void move_off(const std::bitset<max_cores>&) {}

#endif

int64_t free_memory(const char* root) {
  const int64_t kibibytes = number_after(read_lines(std::string(root) + "/proc/meminfo"), "MemAvailable:", -1);
  int64_t room = kibibytes >= 0 ? kibibytes * 1024 : int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  for (const CgroupVersion& version : cgroup_versions) room = std::min(room, room_in_groups(root, version));
  return std::max<int64_t>(room, 0);
}

}  // namespace cclgen_device
