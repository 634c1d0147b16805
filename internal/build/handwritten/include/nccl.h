// NCCL, for a hand-written kernel on the cpu backend.
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"
#include "vendor_ccl.h"
