// The cpu backend's version of RCCL.
#include "../cclgen_cpu_ccl.h"
#include "../hip/hip_runtime.h"
