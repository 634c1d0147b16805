// The CUDA runtime, for a hand-written kernel on the cpu backend.
#pragma once

#ifdef CCLGEN_HANDWRITTEN_HIP
#error "a CUDA header is included in a HIP source; the file's extension picks the dialect"
#else
#define CCLGEN_HANDWRITTEN_CUDA 1

#define CUDART_VERSION 12080
#define CUDA_VERSION 12080
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 8

#include "vendor_runtime.h"
#endif
