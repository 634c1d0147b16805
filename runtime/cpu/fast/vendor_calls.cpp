//go:build ignore

// cclgen_vendor.h on the fast device, where all work is finished when its call returns.
#include <cstdio>

#include "../resources.h"
#include "cclgen_vendor.h"

int cclgen_cpu_keep_error(int error) { return cclgen_device::fail(error); }

int cclgen_cpu_device_synchronize(cclgen_cpu_site) { return CCLGEN_CPU_SUCCESS; }

int cclgen_cpu_event_synchronize(cclgen_cpu_event* event, cclgen_cpu_site site) {
  return cclgen_cpu_event_query(event, site);
}

int cclgen_cpu_allocated_on(void*, cclgen_cpu_stream*, cclgen_cpu_site) { return CCLGEN_CPU_SUCCESS; }

int cclgen_cpu_free_async(void* block, cclgen_cpu_stream*, cclgen_cpu_site site) {
  return cclgen_cpu_free(block, site);
}

int cclgen_cpu_memcpy(void* to, const void* from, size_t bytes, int kind, int, cclgen_cpu_site site) {
  return cclgen_cpu_memcpy_async(to, from, bytes, kind, nullptr, site);
}

int cclgen_cpu_comm_init_rank_config(cclgen_cpu_comm** comm, int ranks, cclgen_cpu_unique_id id, int rank, int,
                                     cclgen_cpu_site site) {
  return cclgen_cpu_comm_init_rank(comm, ranks, id, rank, site);
}

int cclgen_cpu_comm_split_config(cclgen_cpu_comm* comm, int color, int key, cclgen_cpu_comm** part, int,
                                 cclgen_cpu_site site) {
  return cclgen_cpu_comm_split(comm, color, key, part, site);
}

// It only checks the handle: the destroy that must follow does the rest.
int cclgen_cpu_comm_finalize(cclgen_cpu_comm* comm, cclgen_cpu_site site) {
  int ranks;
  return cclgen_cpu_comm_count(comm, &ranks, site);
}

void cclgen_cpu_transfers_belong_to(const char*) {}

void cclgen_cpu_refuse(const char*, const char* message, const char* call, cclgen_cpu_site site) {
  std::fprintf(stderr, "%s:%d: %s: %s\n", site.file, site.line, call, message);
}
