// The cpu backend's version of HIP's half-precision header.
#include "../cclgen_cpu_half.h"
