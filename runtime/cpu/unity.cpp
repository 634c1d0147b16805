// All but the loops, as one translation unit, so that the standard headers are compiled once.
#include "gemm.cpp"
#include "gemm_library.cpp"
#include "host_limits.cpp"
#include "lanes.cpp"
#include "machine.cpp"
#include "resources.cpp"
#include "threads.cpp"
#include "wire.cpp"
#ifdef __linux__
#include "fiber.cpp"
#endif
