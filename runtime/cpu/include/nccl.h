// The cpu backend's version of NCCL.
#include "cclgen_cpu_ccl.h"
#include "cuda_runtime.h"
