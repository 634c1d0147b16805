// The test knows these lines by number.
#include <cstdint>

__attribute__((noinline)) static uintptr_t probe() {
  return reinterpret_cast<uintptr_t>(__builtin_return_address(0));
}

__attribute__((always_inline)) inline void support(volatile uintptr_t* address) {
  *address = probe();
}

extern "C" uintptr_t schedule() {
  volatile uintptr_t address;
  support(&address);
  return address;
}
