// Launches. internal/foreign makes each kernel a function that passes its body to `start`, and each
// <<<>>> a Launch that lives while that function is called.
#pragma once

#include <type_traits>
#include <utility>

#include "kernel_base.h"

namespace cclgen_kernel {
constexpr size_t default_shared_bytes = CCLGEN_BY_VENDOR(48, 64) << 10;
constexpr size_t max_shared_bytes = CCLGEN_BY_VENDOR(227, 64) << 10;
#ifdef CCLGEN_CHECK
constexpr size_t shared_alignment = CCLGEN_CHECK_SHARED_ALIGNMENT;
#else
constexpr size_t shared_alignment = 256;
#endif
}  // namespace cclgen_kernel

// Every extern __shared__ array.
extern "C" {
alignas(cclgen_kernel::shared_alignment) inline __thread char cclgen_dynamic_shared[cclgen_kernel::max_shared_bytes]
    __attribute__((used));
}

namespace cclgen_kernel {

using cclgen_vendor::Error;
using cclgen_vendor::Stream;

// The most dynamic shared memory that any kernel has opted in to.
inline size_t allowed_shared_bytes = default_shared_bytes;

struct Launch {
  Launch(dim3 grid, dim3 block, size_t shared_bytes = 0, Stream stream = nullptr, Site site = {})
      : grid(grid), block(block), shared_bytes(shared_bytes), stream(stream), site(site), outer(current) {
    current = this;
  }
  ~Launch() { current = outer; }
  Launch(const Launch&) = delete;

  dim3 grid, block;
  size_t shared_bytes;
  Stream stream;
  Site site;
  Launch* outer;
  bool started = false;
  int error = CCLGEN_CPU_SUCCESS;

  // With this set, a kernel's function only fills in `call`, and touches no argument.
  bool asks = false;
  void (*call)(const void* kernel, void** arguments) = nullptr;

  static inline __thread Launch* current = nullptr;
};

template <class... Parameters, size_t... i>
void call_with(void (*kernel)(Parameters...), [[maybe_unused]] void** arguments, std::index_sequence<i...>) {
  kernel(*static_cast<std::remove_reference_t<Parameters>*>(arguments[i])...);
}

template <class... Parameters>
bool describe(void (*)(Parameters...)) {
  if (!Launch::current || !Launch::current->asks) return false;
  Launch::current->call = [](const void* kernel, void** arguments) {
    call_with(reinterpret_cast<void (*)(Parameters...)>(const_cast<void*>(kernel)), arguments,
              std::index_sequence_for<Parameters...>{});
  };
  return true;
}

constexpr unsigned max_threads(unsigned bound = 0, unsigned = 0, unsigned = 0) { return bound; }

// Follows the declaration of a __shared__ variable.
template <class T>
CCLGEN_CPU_INLINE void share([[maybe_unused]] const T& variable) {
#ifdef CCLGEN_CHECK
  cclgen_check_shared(__builtin_addressof(variable), sizeof variable);
#endif
}

// One that is declared outside any function, which each launch must share.
struct OuterShared {
  explicit OuterShared(void (*share)()) : share(share), next(first) { first = this; }

  CCLGEN_UNSEEN static void share_all() {
    for (const OuterShared* variable = first; variable; variable = variable->next) variable->share();
  }

  void (*share)();
  const OuterShared* next;
  static inline const OuterShared* first = nullptr;
};

// A kernel's body with its arguments. As on a GPU, each thread gets a copy of their bytes.
template <class Body>
struct Closure {
  static constexpr size_t words = (sizeof(Body) + 7) / 8;
  union {
    Body body;
    uint64_t bytes[words];
  };
  size_t shared_bytes;

  Closure() {}
  ~Closure() {}

  // volatile keeps the loop from becoming a memcpy, which the checked device would see.
  CCLGEN_UNSEEN void copy(const volatile Closure* from) {
    for (size_t i = 0; i < words; ++i) bytes[i] = from->bytes[i];
    shared_bytes = from->shared_bytes;
  }

  static void run(void* launched) {
    Closure own;
    own.copy(static_cast<Closure*>(launched));
#ifdef CCLGEN_CHECK
    cclgen_check_dynamic_shared(cclgen_dynamic_shared, max_shared_bytes, own.shared_bytes);
    OuterShared::share_all();
#endif
    if constexpr (std::is_trivially_copyable_v<Body>) {
      Body in_registers = own.body;
      in_registers();
    } else {
      own.body();
    }
  }

  static void discard(void* launched) { delete static_cast<Closure*>(launched); }
};

inline int submit(const Launch& launch, void (*run)(void*), void (*discard)(void*), void* closure) {
  const dim3 grid = launch.grid, block = launch.block;
  const bool opted_in = launch.shared_bytes <= allowed_shared_bytes;  // of which the device knows nothing
  const cclgen_check_kernel kernel{
      {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, opted_in ? 0 : launch.shared_bytes},
      warpSize,
      run,
      discard,
      closure};
#ifdef CCLGEN_CHECK
  return cclgen_check_launch(&kernel, launch.stream, launch.site);
#else
  return cclgen_cpu_emulate(&kernel, launch.site);
#endif
}

template <class Body>
void start(unsigned thread_bound, const Body& body, Site site = {}) {
  Launch* const launch = Launch::current;
  if (!launch || launch->started) {
    cclgen_cpu_refuse_launch(CCLGEN_CPU_INVALID_CONFIGURATION, "invalid-call",
                             "a __global__ function is called without a launch", site);
    return;
  }
  launch->started = true;
  if (thread_bound && uint64_t{launch->block.x} * launch->block.y * launch->block.z > thread_bound) {
    launch->error = cclgen_cpu_refuse_launch(CCLGEN_CPU_INVALID_VALUE, "launch-limits",
                                             "a block has more threads than its kernel's __launch_bounds__",
                                             launch->site);
    return;
  }
  auto* const closure = new Closure<Body>;
  __builtin_memcpy(closure->bytes, static_cast<const void*>(&body), sizeof body);
  closure->shared_bytes = launch->shared_bytes;
  launch->error = submit(*launch, Closure<Body>::run, Closure<Body>::discard, closure);
}

// A __device__ or __constant__ variable, while its shared object is loaded.
struct Variable {
#ifdef CCLGEN_CHECK
  template <class T>
  explicit Variable(const T& variable, Site site = {}) : start((const void*)__builtin_addressof(variable)) {
    cclgen_check_variable(start, sizeof variable, site);
  }
  ~Variable() { cclgen_check_variable(start, 0, {}); }
  const void* start;
#else
  template <class T>
  explicit Variable(const T&) {}
#endif
};

}  // namespace cclgen_kernel

template <class Kernel>
cclgen_vendor::Error CCLGEN_VENDOR(LaunchKernel)(Kernel* kernel, dim3 grid, dim3 block, void** arguments,
                                                 size_t shared_bytes = 0,
                                                 cclgen_vendor::Stream stream = nullptr,
                                                 cclgen_cpu::Site site = {}) {
  cclgen_kernel::Launch launch(grid, block, shared_bytes, stream, site);
  launch.asks = true;
  void (*volatile const untyped)() = reinterpret_cast<void (*)()>((void*)kernel);
  if (kernel) untyped();
  launch.asks = false;
  if (!launch.call) {
    return cclgen_vendor::Error(
        cclgen_cpu_refuse_launch(CCLGEN_VENDOR(ErrorInvalidDeviceFunction), "invalid-call",
                                 "what is launched is not a __global__ function", site));
  }
  launch.call((const void*)kernel, arguments);
  return cclgen_vendor::Error(launch.error);
}

enum CCLGEN_VENDOR(FuncAttribute) {
  CCLGEN_VENDOR(FuncAttributeMaxDynamicSharedMemorySize) = 8,
  CCLGEN_VENDOR(FuncAttributePreferredSharedMemoryCarveout) = 9
};

template <class Kernel>
cclgen_vendor::Error CCLGEN_VENDOR(FuncSetAttribute)(Kernel*, CCLGEN_VENDOR(FuncAttribute) attribute,
                                                     int value, cclgen_cpu::Site site = {}) {
  using namespace cclgen_kernel;
  if (attribute != CCLGEN_VENDOR(FuncAttributeMaxDynamicSharedMemorySize)) return CCLGEN_VENDOR(Success);
  if (size_t(value) > max_shared_bytes) {
    return Error(cclgen_cpu_refuse_launch(CCLGEN_CPU_INVALID_VALUE, "launch-limits",
                                          "a kernel asks for more shared memory than a block can have",
                                          site));
  }
  if (size_t(value) > allowed_shared_bytes) allowed_shared_bytes = value;
  return CCLGEN_VENDOR(Success);
}

#ifdef CCLGEN_FOREIGN_HIP

#define HIP_KERNEL_NAME(...) __VA_ARGS__
// The kernel's brackets keep the commas of an expanded HIP_KERNEL_NAME together when a macro passes it on.
#define hipLaunchKernelGGL(kernel, ...) CCLGEN_LAUNCH_GGL((kernel), __VA_ARGS__)
#define CCLGEN_LAUNCH_GGL(kernel, grid, block, shared_bytes, stream, ...)            \
  do {                                                                               \
    ::cclgen_kernel::Launch(grid, block, shared_bytes, stream), kernel(__VA_ARGS__); \
  } while (0)

#else

struct cudaLaunchAttribute;

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};

namespace cclgen_kernel {

// No parameter can follow a kernel's arguments, so the first one brings the call site along.
struct ConfigAt {
  ConfigAt(const cudaLaunchConfig_t* config, Site site = {}) : config(config), site(site) {}
  const cudaLaunchConfig_t* config;
  Site site;
};

}  // namespace cclgen_kernel

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(cclgen_kernel::ConfigAt at, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  const cudaLaunchConfig_t& config = *at.config;
  cclgen_kernel::Launch launch(config.gridDim, config.blockDim, config.dynamicSmemBytes, config.stream,
                               at.site);
  kernel(std::forward<Arguments>(arguments)...);
  return cudaError_t(launch.error);
}

#endif
