//go:build ignore

// Fills a kernel's allocations with NaNs, since fresh memory is mostly zero and so hides a missing memset. The
// kernel's object is linked so that its allocators come here. The checked device poisons by itself.
#include <cstring>

#include "rank.h"

namespace {

constexpr int poison = 0xff;

// Timed calls are spared, as the generated kernel's are.
[[maybe_unused]] bool wants_poison(int error, size_t bytes) {
  const cclgen_judge::Rank* const rank = cclgen_judge::this_rank();
  return error == 0 && bytes > 0 && !(rank != nullptr && rank->timed);
}

[[maybe_unused]] int on_host(int error, void** block, size_t bytes) {
  if (wants_poison(error, bytes)) std::memset(*block, poison, bytes);
  return error;
}

}  // namespace

#if defined(CCLGEN_BACKEND_FAST)

struct Site {
  const char* file;
  int line;
};

extern "C" {
int cclgen_cpu_malloc(void** block, size_t bytes, Site site);
int cclgen_cpu_malloc_host(void** block, size_t bytes, Site site);

int __wrap_cclgen_cpu_malloc(void** block, size_t bytes, Site site) {
  return on_host(cclgen_cpu_malloc(block, bytes, site), block, bytes);
}

int __wrap_cclgen_cpu_malloc_host(void** block, size_t bytes, Site site) {
  return on_host(cclgen_cpu_malloc_host(block, bytes, site), block, bytes);
}
}

#elif !defined(CCLGEN_BACKEND_CHECKED)

#ifdef CCLGEN_BACKEND_HIP
#define VENDOR(name) hip##name
#define WRAPPED(name) __wrap_hip##name
#else
#define VENDOR(name) cuda##name
#define WRAPPED(name) __wrap_cuda##name
#endif

// Weak, since an older library lacks some. A kernel that was built against it does not call those.
#define IMPORT extern "C" __attribute__((weak)) int
IMPORT VENDOR(Malloc)(void**, size_t);
IMPORT VENDOR(MallocAsync)(void**, size_t, void*);
IMPORT VENDOR(MallocPitch)(void**, size_t*, size_t, size_t);
IMPORT VENDOR(MallocManaged)(void**, size_t, unsigned);
IMPORT VENDOR(MallocHost)(void**, size_t);
IMPORT VENDOR(HostAlloc)(void**, size_t, unsigned);
IMPORT VENDOR(MemsetAsync)(void*, int, size_t, void*);
IMPORT VENDOR(StreamCreateWithFlags)(void**, unsigned);
IMPORT VENDOR(StreamIsCapturing)(void*, int*);
IMPORT VENDOR(StreamSynchronize)(void*);
IMPORT VENDOR(StreamDestroy)(void*);
IMPORT ncclMemAlloc(void**, size_t);

namespace {

// A non-blocking stream of its own keeps the wait apart from the kernel's pending work.
int on_device(int error, void** block, size_t bytes) {
  void* stream = nullptr;
  if (!wants_poison(error, bytes) || VENDOR(StreamCreateWithFlags)(&stream, 1) != 0) return error;
  VENDOR(MemsetAsync)(*block, poison, bytes, stream);
  VENDOR(StreamSynchronize)(stream);
  VENDOR(StreamDestroy)(stream);
  return error;
}

}  // namespace

extern "C" {
int WRAPPED(Malloc)(void** block, size_t bytes) { return on_device(VENDOR(Malloc)(block, bytes), block, bytes); }

// A graph would repeat the memset in the timed calls.
int WRAPPED(MallocAsync)(void** block, size_t bytes, void* stream) {
  const int error = VENDOR(MallocAsync)(block, bytes, stream);
  int capturing = 0;
  if (wants_poison(error, bytes) && VENDOR(StreamIsCapturing)(stream, &capturing) == 0 && !capturing)
    VENDOR(MemsetAsync)(*block, poison, bytes, stream);
  return error;
}

int WRAPPED(MallocPitch)(void** block, size_t* pitch, size_t width, size_t height) {
  const int error = VENDOR(MallocPitch)(block, pitch, width, height);
  return error != 0 ? error : on_device(error, block, *pitch * height);
}

int WRAPPED(MallocManaged)(void** block, size_t bytes, unsigned flags) {
  return on_device(VENDOR(MallocManaged)(block, bytes, flags), block, bytes);
}

int WRAPPED(MallocHost)(void** block, size_t bytes) {
  return on_host(VENDOR(MallocHost)(block, bytes), block, bytes);
}

int WRAPPED(HostAlloc)(void** block, size_t bytes, unsigned flags) {
  return on_host(VENDOR(HostAlloc)(block, bytes, flags), block, bytes);
}

int __wrap_ncclMemAlloc(void** block, size_t bytes) { return on_device(ncclMemAlloc(block, bytes), block, bytes); }
}

#ifdef CCLGEN_BACKEND_HIP
IMPORT hipHostMalloc(void**, size_t, unsigned);

extern "C" int __wrap_hipHostMalloc(void** block, size_t bytes, unsigned flags) {
  return on_host(hipHostMalloc(block, bytes, flags), block, bytes);
}
#endif

#endif
