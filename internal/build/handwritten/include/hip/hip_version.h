// The runtime's header has all of this one that is modelled.
#pragma once

#include "hip_runtime.h"
