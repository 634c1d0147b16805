// The limits that this machine puts on the process. Meeting one is never a kernel's fault.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cclgen_device {

// In bytes, or SIZE_MAX if there is none.
size_t data_limit();
size_t address_space_limit();

// No device has so much memory, so a request for it is the caller's fault.
constexpr size_t absurd_bytes = size_t{1} << 40;

// Keeps the first thing that the machine has refused, with the limits and the remedy, for cclgen_cpu_host_limit.
// It allocates nothing.
void note_host_limit(const char* refused);
void forget_host_limit();

}  // namespace cclgen_device

// What the machine has refused, or null.
extern "C" const char* cclgen_cpu_host_limit(void);
