// CUDA's half-precision types, for a hand-written kernel on the cpu backend.
#pragma once

#include "cuda_runtime.h"
#include "vendor_half.h"
