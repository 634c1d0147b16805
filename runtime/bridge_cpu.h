// The functions of bridge_gpu.h, over the cpu device. None has external linkage.
#ifndef CCLGEN_BRIDGE_CPU_H
#define CCLGEN_BRIDGE_CPU_H

#include "cclgen_cpu.h"

#define DEVICE(name) cpu##name
#define DEVICE_PREFIX "cpu"

using Stream = cclgen_cpu_stream*;
using Comm = cclgen_cpu_comm*;

namespace {

constexpr cclgen_cpu_site kSite{"bridge.cpp", 0};

inline const char* cpuGetErrorString(int error) { return cclgen_cpu_error_string(error); }
inline int cpuGetLastError() { return cclgen_cpu_last_error(); }
inline int cpuGetDeviceCount(int* count) { return cclgen_cpu_device_count(count); }
inline int cpuSetDevice(int device) { return cclgen_cpu_set_device(device, kSite); }
inline int cpuMemGetInfo(size_t* available, size_t* total) {
  *available = *total = static_cast<size_t>(cclgen_cpu_available_memory());
  return CCLGEN_CPU_SUCCESS;
}
inline int cpuMalloc(void** block, size_t bytes) { return cclgen_cpu_malloc(block, bytes, kSite); }
inline int cpuFree(void* block) { return cclgen_cpu_free(block, kSite); }
inline int cpuMemcpyAsync(void* to, const void* from, size_t bytes, int kind, Stream stream) {
  return cclgen_cpu_memcpy_async(to, from, bytes, kind, stream, kSite);
}
inline int cpuStreamCreateWithFlags(Stream* stream, unsigned flags) {
  return cclgen_cpu_stream_create(stream, flags, kSite);
}
inline int cpuStreamSynchronize(Stream stream) { return cclgen_cpu_stream_synchronize(stream, kSite); }
inline int cpuStreamDestroy(Stream stream) { return cclgen_cpu_stream_destroy(stream, kSite); }

inline const char* ncclGetErrorString(int result) { return cclgen_cpu_ccl_error_string(result); }
inline int ncclCommInitAll(Comm* comms, int ranks, const int* devices) {
  return cclgen_cpu_comm_init_all(comms, ranks, devices, kSite);
}
inline int ncclCommAbort(Comm comm) { return cclgen_cpu_comm_abort(comm, kSite); }
inline int ncclCommDestroy(Comm comm) { return cclgen_cpu_comm_destroy(comm, kSite); }

}  // namespace

#endif
