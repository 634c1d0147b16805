// Memory and the running of kernels, as one translation unit, so that the standard headers are compiled once.
#include "access.cpp"
#include "findings.cpp"
#include "footprint.cpp"
#include "grid.cpp"
#include "grid_faults.cpp"
#include "hooks.cpp"
#include "host.cpp"
#include "host_memory.cpp"
#include "launch.cpp"
#include "limits.cpp"
#include "memory.cpp"
#include "shared.cpp"
#include "shuffle.cpp"
#include "unwritten.cpp"
#include "variables.cpp"

#include "cclgen_parts.h"
#if CCLGEN_WITH_BLAS
#include "blas_leftovers.cpp"
#endif
