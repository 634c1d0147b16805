// HIP's half-precision types, for a hand-written kernel on the cpu backend.
#pragma once

#include "hip_runtime.h"

// It needs the dialect, which the runtime has chosen.
#include "../vendor_half.h"
