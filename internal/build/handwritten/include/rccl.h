// RCCL's header, where it lay before ROCm 5.2.
#pragma once

#include "rccl/rccl.h"
