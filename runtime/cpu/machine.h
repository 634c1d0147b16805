// What the machine can give to this process.
#pragma once

#include <cstdint>

namespace cclgen_device {

int usable_cores();

// The bytes that the process could still touch before the machine, or a control group above the
// process, runs out. root is the folder that holds proc and sys; it is empty outside tests.
int64_t free_memory(const char* root = "");

}  // namespace cclgen_device
