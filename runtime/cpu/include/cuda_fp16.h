// The cpu backend's version of CUDA's half-precision header.
#include "cclgen_cpu_half.h"
