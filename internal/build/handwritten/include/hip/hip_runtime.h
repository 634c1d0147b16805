// The HIP runtime, for a hand-written kernel on the cpu backend.
#pragma once

#ifdef CCLGEN_HANDWRITTEN_CUDA
#error "a HIP header is included in a CUDA source; the file's extension picks the dialect"
#else
#define CCLGEN_HANDWRITTEN_HIP 1

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif
#define HIP_VERSION_MAJOR 7
#define HIP_VERSION_MINOR 2
#define HIP_VERSION_PATCH 0
#define HIP_VERSION 70200000

#include "../vendor_runtime.h"
#endif
