// RCCL, for a hand-written kernel on the cpu backend.
#pragma once

#include "../hip/hip_runtime.h"
#include "../../include/cclgen_cpu_ccl.h"
