// A last parameter `cclgen_cpu::Site site = {}` holds the file and line of the function's caller.
#ifndef CCLGEN_CPU_SITE_H
#define CCLGEN_CPU_SITE_H

#include "cclgen_cpu.h"

namespace cclgen_cpu {

struct Site : cclgen_cpu_site {
  Site(const char* file = __builtin_FILE(), int line = __builtin_LINE()) : cclgen_cpu_site{file, line} {}
};

}  // namespace cclgen_cpu

#endif
