// What the machine can give to this process.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>

namespace cclgen_device {

constexpr int max_cores = 1024;

int usable_cores();

// The size of the last cache before memory, or a guess.
size_t shared_cache_bytes();

// The core that runs this thread, or -1 if the system does not tell.
int current_core();

// Moves this thread to a core that it may use and that is not taken, if there is one. It is not bound there,
// since other jobs on the machine would choose the same cores.
void move_off(const std::bitset<max_cores>& taken);

// The bytes that the process could still touch before the machine, or a control group above the
// process, runs out. root is the folder that holds proc and sys; it is empty outside tests.
int64_t free_memory(const char* root = "");

}  // namespace cclgen_device
