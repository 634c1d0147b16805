// The runtime's header has all of this one that is modelled.
#pragma once

#include "cuda_runtime.h"
