// NCCL, for a hand-written kernel on the cpu backend.
#pragma once

#include "cuda_runtime.h"
#include "../include/cclgen_cpu_ccl.h"
