// The runtime's allocations, copies and memsets.
#pragma once

#include "vendor_notes.h"

enum CCLGEN_VENDOR(MemcpyKind) {
  CCLGEN_VENDOR(MemcpyHostToHost) = CCLGEN_CPU_HOST_TO_HOST,
  CCLGEN_VENDOR(MemcpyHostToDevice) = CCLGEN_CPU_HOST_TO_DEVICE,
  CCLGEN_VENDOR(MemcpyDeviceToHost) = CCLGEN_CPU_DEVICE_TO_HOST,
  CCLGEN_VENDOR(MemcpyDeviceToDevice) = CCLGEN_CPU_DEVICE_TO_DEVICE,
  CCLGEN_VENDOR(MemcpyDefault) = CCLGEN_CPU_COPY_DEFAULT
};

enum : unsigned {
  CCLGEN_VENDOR(HostAllocDefault) = 0,
  CCLGEN_VENDOR(HostAllocPortable) = 1,
  CCLGEN_VENDOR(HostAllocMapped) = 2,
  CCLGEN_VENDOR(HostAllocWriteCombined) = 4,
  CCLGEN_VENDOR(MemAttachGlobal) = 1,
  CCLGEN_VENDOR(MemAttachHost) = 2,
#ifdef CCLGEN_FOREIGN_HIP
  hipHostMallocDefault = 0,
  hipHostMallocPortable = 1,
  hipHostMallocMapped = 2,
  hipHostMallocWriteCombined = 4,
  hipHostMallocCoherent = 0x40000000,
  hipHostMallocNonCoherent = 0x80000000,
#endif
};
constexpr int CCLGEN_VENDOR(CpuDeviceId) = -1;

namespace cclgen_vendor {

using CopyKind = CCLGEN_VENDOR(MemcpyKind);

// The size of each managed block. To the device it is pinned memory, which host and kernels may both use.
inline Notes<size_t> managed_blocks;

// Managed memory is on either side of a copy, so any direction fits it.
inline int direction(CopyKind kind, const void* to, const void* from) {
  const auto holds_either = [=](const void* block, size_t bytes) {
    const uintptr_t start = reinterpret_cast<uintptr_t>(block);
    return reinterpret_cast<uintptr_t>(to) - start < bytes ||
           reinterpret_cast<uintptr_t>(from) - start < bytes;
  };
  return managed_blocks.find_if(holds_either) ? CCLGEN_VENDOR(MemcpyDefault) : kind;
}

// Calls piece(offset in the target, offset in the source, bytes) for each run of a 2D copy or memset.
template <class Piece>
Error for_each_row(size_t to_pitch, size_t from_pitch, size_t width, size_t height, Piece piece) {
  if (height > 1 && (width > to_pitch || width > from_pitch))
    return fail(CCLGEN_VENDOR(ErrorInvalidPitchValue));
  if (to_pitch == width && from_pitch == width) return piece(0, 0, width * height);
  for (size_t row = 0; row < height; ++row) {
    if (const Error error = piece(row * to_pitch, row * from_pitch, width)) return error;
  }
  return CCLGEN_VENDOR(Success);
}

// A __device__ or __constant__ variable, given as itself or, as HIP allows, by its address.
struct Symbol {
  template <class T>
  Symbol(const T& variable) : start((char*)&variable), bytes(sizeof variable) {}
  template <class T>
  Symbol(T*&& address) : start((char*)address), bytes(~size_t{0}) {}
  bool holds(size_t offset, size_t count) const { return offset <= bytes && count <= bytes - offset; }

  char* start;
  size_t bytes;
};

}  // namespace cclgen_vendor

#ifdef CCLGEN_FOREIGN_HIP
#define HIP_SYMBOL(variable) variable
using hipDeviceptr_t = void*;
#endif

template <class T>
cclgen_vendor::Error CCLGEN_VENDOR(Malloc)(T** block, size_t bytes, cclgen_vendor::Site site = {}) {
  return cclgen_vendor::Error(cclgen_cpu_malloc((void**)block, bytes, site));
}

template <class T>
cclgen_vendor::Error CCLGEN_VENDOR(MallocAsync)(T** block, size_t bytes, cclgen_vendor::Stream,
                                                cclgen_vendor::Site site = {}) {
  return CCLGEN_VENDOR(Malloc)(block, bytes, site);
}

template <class T>
cclgen_vendor::Error CCLGEN_VENDOR(MallocPitch)(T** block, size_t* pitch, size_t width, size_t height,
                                                cclgen_vendor::Site site = {}) {
  if (const cclgen_vendor::Error error = cclgen_vendor::answer(pitch, (width + 255) / 256 * 256))
    return error;
  return CCLGEN_VENDOR(Malloc)(block, *pitch * height, site);
}

template <class T>
cclgen_vendor::Error CCLGEN_VENDOR(MallocHost)(T** block, size_t bytes, unsigned /* flags */ = 0,
                                               cclgen_vendor::Site site = {}) {
  return cclgen_vendor::Error(cclgen_cpu_malloc_host((void**)block, bytes, site));
}

template <class T>
cclgen_vendor::Error CCLGEN_VENDOR(HostAlloc)(T** block, size_t bytes, unsigned flags,
                                              cclgen_vendor::Site site = {}) {
  return CCLGEN_VENDOR(MallocHost)(block, bytes, flags, site);
}

template <class T>
cclgen_vendor::Error CCLGEN_VENDOR(HostGetDevicePointer)(T** on_device, void* pinned, unsigned /* flags */) {
  return cclgen_vendor::answer(on_device, static_cast<T*>(pinned));
}

template <class T>
cclgen_vendor::Error CCLGEN_VENDOR(MallocManaged)(T** block, size_t bytes,
                                                  unsigned flags = CCLGEN_VENDOR(MemAttachGlobal),
                                                  cclgen_vendor::Site site = {}) {
  const cclgen_vendor::Error error = CCLGEN_VENDOR(MallocHost)(block, bytes, flags, site);
  if (!error && *block) cclgen_vendor::managed_blocks.add(*block, bytes);
  return error;
}

inline cclgen_vendor::Error CCLGEN_VENDOR(MemPrefetchAsync)(const void*, size_t, int /* device */,
                                                            cclgen_vendor::Stream = nullptr) {
  return CCLGEN_VENDOR(Success);
}

inline cclgen_vendor::Error CCLGEN_VENDOR(FreeHost)(void* block, cclgen_vendor::Site site = {}) {
  return cclgen_vendor::Error(cclgen_cpu_free_host(block, site));
}

inline cclgen_vendor::Error CCLGEN_VENDOR(Free)(void* block, cclgen_vendor::Site site = {}) {
  return cclgen_vendor::managed_blocks.remove(block) ? CCLGEN_VENDOR(FreeHost)(block, site)
                                                     : cclgen_vendor::Error(cclgen_cpu_free(block, site));
}

inline cclgen_vendor::Error CCLGEN_VENDOR(FreeAsync)(void* block, cclgen_vendor::Stream stream,
                                                     cclgen_vendor::Site site = {}) {
  return cclgen_vendor::Error(cclgen_cpu_free_async(block, stream, site));
}

inline cclgen_vendor::Error CCLGEN_VENDOR(Memcpy)(void* to, const void* from, size_t bytes,
                                                  cclgen_vendor::CopyKind kind,
                                                  cclgen_vendor::Site site = {}) {
  return cclgen_vendor::Error(cclgen_cpu_memcpy(to, from, bytes, cclgen_vendor::direction(kind, to, from),
                                                cclgen_vendor::is_hip, site));
}

inline cclgen_vendor::Error CCLGEN_VENDOR(MemcpyAsync)(void* to, const void* from, size_t bytes,
                                                       cclgen_vendor::CopyKind kind,
                                                       cclgen_vendor::Stream stream = nullptr,
                                                       cclgen_vendor::Site site = {}) {
  return cclgen_vendor::Error(
      cclgen_cpu_memcpy_async(to, from, bytes, cclgen_vendor::direction(kind, to, from), stream, site));
}

inline cclgen_vendor::Error CCLGEN_VENDOR(Memcpy2D)(void* to, size_t to_pitch, const void* from,
                                                    size_t from_pitch, size_t width, size_t height,
                                                    cclgen_vendor::CopyKind kind,
                                                    cclgen_vendor::Site site = {}) {
  return cclgen_vendor::for_each_row(
      to_pitch, from_pitch, width, height, [&](size_t i, size_t j, size_t bytes) {
        return CCLGEN_VENDOR(Memcpy)((char*)to + i, (const char*)from + j, bytes, kind, site);
      });
}

inline cclgen_vendor::Error CCLGEN_VENDOR(Memcpy2DAsync)(void* to, size_t to_pitch, const void* from,
                                                         size_t from_pitch, size_t width, size_t height,
                                                         cclgen_vendor::CopyKind kind,
                                                         cclgen_vendor::Stream stream = nullptr,
                                                         cclgen_vendor::Site site = {}) {
  return cclgen_vendor::for_each_row(
      to_pitch, from_pitch, width, height, [&](size_t i, size_t j, size_t bytes) {
        return CCLGEN_VENDOR(MemcpyAsync)((char*)to + i, (const char*)from + j, bytes, kind, stream, site);
      });
}

inline cclgen_vendor::Error CCLGEN_VENDOR(MemsetAsync)(void* to, int byte, size_t bytes,
                                                       cclgen_vendor::Stream stream = nullptr,
                                                       cclgen_vendor::Site site = {}) {
  return cclgen_vendor::Error(cclgen_cpu_memset_async(to, byte, bytes, stream, site));
}

// CUDA's returns before it has finished with device memory.
inline cclgen_vendor::Error CCLGEN_VENDOR(Memset)(void* to, int byte, size_t bytes,
                                                  cclgen_vendor::Site site = {}) {
  if (const cclgen_vendor::Error error = CCLGEN_VENDOR(MemsetAsync)(to, byte, bytes, nullptr, site))
    return error;
  return cclgen_vendor::is_hip ? cclgen_vendor::Error(cclgen_cpu_stream_synchronize(nullptr, site))
                               : CCLGEN_VENDOR(Success);
}

inline cclgen_vendor::Error CCLGEN_VENDOR(Memset2D)(void* to, size_t pitch, int byte, size_t width,
                                                    size_t height, cclgen_vendor::Site site = {}) {
  return cclgen_vendor::for_each_row(pitch, pitch, width, height, [&](size_t i, size_t, size_t bytes) {
    return CCLGEN_VENDOR(Memset)((char*)to + i, byte, bytes, site);
  });
}

inline cclgen_vendor::Error CCLGEN_VENDOR(Memset2DAsync)(void* to, size_t pitch, int byte, size_t width,
                                                         size_t height,
                                                         cclgen_vendor::Stream stream = nullptr,
                                                         cclgen_vendor::Site site = {}) {
  return cclgen_vendor::for_each_row(pitch, pitch, width, height, [&](size_t i, size_t, size_t bytes) {
    return CCLGEN_VENDOR(MemsetAsync)((char*)to + i, byte, bytes, stream, site);
  });
}

// A symbol lies in the library's own memory, so the direction of these copies is left to their pointers.
inline cclgen_vendor::Error CCLGEN_VENDOR(MemcpyToSymbolAsync)(
    cclgen_vendor::Symbol to, const void* from, size_t bytes, size_t offset = 0,
    cclgen_vendor::CopyKind = CCLGEN_VENDOR(MemcpyHostToDevice), cclgen_vendor::Stream stream = nullptr,
    cclgen_vendor::Site site = {}) {
  if (!to.holds(offset, bytes)) return cclgen_vendor::invalid_value();
  return CCLGEN_VENDOR(MemcpyAsync)(to.start + offset, from, bytes, CCLGEN_VENDOR(MemcpyDefault), stream,
                                    site);
}

inline cclgen_vendor::Error CCLGEN_VENDOR(MemcpyFromSymbolAsync)(
    void* to, cclgen_vendor::Symbol from, size_t bytes, size_t offset = 0,
    cclgen_vendor::CopyKind = CCLGEN_VENDOR(MemcpyDeviceToHost), cclgen_vendor::Stream stream = nullptr,
    cclgen_vendor::Site site = {}) {
  if (!from.holds(offset, bytes)) return cclgen_vendor::invalid_value();
  // The device reads such a source at once, so kernels that write it must have run.
  if (const int error = cclgen_cpu_stream_synchronize(stream, site)) return cclgen_vendor::Error(error);
  return CCLGEN_VENDOR(MemcpyAsync)(to, from.start + offset, bytes, CCLGEN_VENDOR(MemcpyDefault), stream,
                                    site);
}

inline cclgen_vendor::Error CCLGEN_VENDOR(MemcpyToSymbol)(
    cclgen_vendor::Symbol to, const void* from, size_t bytes, size_t offset = 0,
    cclgen_vendor::CopyKind = CCLGEN_VENDOR(MemcpyHostToDevice), cclgen_vendor::Site site = {}) {
  if (!to.holds(offset, bytes)) return cclgen_vendor::invalid_value();
  return CCLGEN_VENDOR(Memcpy)(to.start + offset, from, bytes, CCLGEN_VENDOR(MemcpyDefault), site);
}

inline cclgen_vendor::Error CCLGEN_VENDOR(MemcpyFromSymbol)(
    void* to, cclgen_vendor::Symbol from, size_t bytes, size_t offset = 0,
    cclgen_vendor::CopyKind = CCLGEN_VENDOR(MemcpyDeviceToHost), cclgen_vendor::Site site = {}) {
  if (!from.holds(offset, bytes)) return cclgen_vendor::invalid_value();
  return CCLGEN_VENDOR(Memcpy)(to, from.start + offset, bytes, CCLGEN_VENDOR(MemcpyDefault), site);
}

#ifdef CCLGEN_FOREIGN_HIP
template <class T>
hipError_t hipHostMalloc(T** block, size_t bytes, unsigned flags = 0, cclgen_vendor::Site site = {}) {
  return hipMallocHost(block, bytes, flags, site);
}

inline hipError_t hipHostFree(void* block, cclgen_vendor::Site site = {}) { return hipFreeHost(block, site); }

inline hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                                      hipStream_t stream, cclgen_vendor::Site site = {}) {
  if (const hipError_t error = hipMemcpyAsync(to, from, bytes, kind, stream, site)) return error;
  return hipError_t(cclgen_cpu_stream_synchronize(stream, site));
}

#define CCLGEN_DIRECTED_COPY(name, kind)                                                                 \
  inline hipError_t hipMemcpy##name(void* to, const void* from, size_t bytes,                            \
                                    cclgen_vendor::Site site = {}) {                                     \
    return hipMemcpy(to, from, bytes, kind, site);                                                       \
  }                                                                                                      \
  inline hipError_t hipMemcpy##name##Async(void* to, const void* from, size_t bytes, hipStream_t stream, \
                                           cclgen_vendor::Site site = {}) {                              \
    return hipMemcpyAsync(to, from, bytes, kind, stream, site);                                          \
  }
CCLGEN_DIRECTED_COPY(HtoD, hipMemcpyHostToDevice)
CCLGEN_DIRECTED_COPY(DtoH, hipMemcpyDeviceToHost)
CCLGEN_DIRECTED_COPY(DtoD, hipMemcpyDeviceToDevice)
#undef CCLGEN_DIRECTED_COPY
#endif
