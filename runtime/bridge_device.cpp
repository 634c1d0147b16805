//go:build ignore

// What a benchmark asks of the device itself.
#ifdef CCLGEN_BACKEND_CUDA
#include <dlfcn.h>
#endif

#include "bridge_rank.h"

namespace {

#ifdef CCLGEN_BACKEND_CUDA
// The CUDA runtime tells the name only within a struct that changes with its version, so this asks the
// driver.
void name_device(int ordinal, char* name, int length) {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) return;
  const auto get = reinterpret_cast<int (*)(int*, int)>(dlsym(driver, "cuDeviceGet"));
  const auto get_name = reinterpret_cast<int (*)(char*, int, int)>(dlsym(driver, "cuDeviceGetName"));
  int device = 0;
  if (get != nullptr && get_name != nullptr && get(&device, ordinal) == 0) get_name(name, length, device);
  dlclose(driver);
}
#endif

}  // namespace

int cclgen_rt_describe(cclgen_rt_rank* rank, cclgen_rt_info* info, cclgen_error* error) {
  BIND(rank);
#ifdef __clang__
  info->compiler = __VERSION__;
#else
  info->compiler = "GCC " __VERSION__;
#endif
#if defined(CCLGEN_BACKEND_CUDA)
  name_device(rank->device, info->name, sizeof info->name - 1);
#elif defined(CCLGEN_BACKEND_HIP)
  TRY(DEVICE_CALL(DeviceGetName, info->name, sizeof info->name - 1, rank->device));
#endif
#if defined(CCLGEN_BACKEND_CUDA) || defined(CCLGEN_BACKEND_HIP)
  TRY(DEVICE_CALL(RuntimeGetVersion, &info->runtime));
  TRY(DEVICE_CALL(DriverGetVersion, &info->driver));
  TRY(CCL_CALL(ncclGetVersion, &info->ccl));
#endif
  return CCLGEN_OK;
}

int cclgen_rt_overwrite(cclgen_rt_rank* rank, uintptr_t address, int64_t bytes, cclgen_error* error) {
  BIND(rank);
#if defined(CCLGEN_BACKEND_CUDA) || defined(CCLGEN_BACKEND_HIP)
  const auto stream = static_cast<Stream>(rank->world.compute_stream);
  TRY(DEVICE_CALL(MemsetAsync, pointer(address), 0, static_cast<size_t>(bytes), stream));
  return await_stream(rank, stream, error);
#else
  // Not memset, which writes a large block past the caches and so evicts nothing.
  constexpr int64_t kLineBytes = 64;
  volatile char* const memory = static_cast<char*>(pointer(address));
  for (int64_t at = 0; at < bytes; at += kLineBytes) memory[at] = 0;
  return CCLGEN_OK;
#endif
}
