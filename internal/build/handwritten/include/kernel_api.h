// What a hand-written kernel's device code sees, and its launches.
#pragma once

#include "kernel_atomics.h"
#include "kernel_base.h"
#include "kernel_bits.h"
#include "kernel_launch.h"
#include "kernel_warp.h"
