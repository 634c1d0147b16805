#pragma once

#include "../kernel_groups.h"
