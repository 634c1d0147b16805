// All that both vendors' compilers give a source before its first line.
#pragma once

// Each of these builds on those before it.
// clang-format off
#include "vendor_types.h"
#include "kernel_api.h"
// clang-format on
