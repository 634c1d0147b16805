// All that both vendors' compilers give a source before its first line.
#pragma once

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "kernel_api.h"
#include "vendor_capture.h"
#include "vendor_device.h"
#include "vendor_math.h"
#include "vendor_memory.h"
#include "vendor_streams.h"
