// Runs a scenario of threads.cu in each of its copies in turn: `threads_host SCENARIO SEED COPY...`. It
// prints the checked device's findings, or the fast device's fault and count of launches.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "../lanes.h"

int main(int argc, char** argv) {
  for (int i = 3; i < argc; ++i) {
    void* const copy = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
    if (!copy) return std::puts(dlerror()), 1;
#ifdef CCLGEN_CHECK
    cclgen_check_begin(1, std::atoi(argv[2]), 0);
    cclgen_cpu_set_device(0, {});
#endif
    reinterpret_cast<void (*)(const char*)>(dlsym(copy, "run_scenario"))(argv[1]);
#ifdef CCLGEN_CHECK
    cclgen_check_end();
    if (cclgen_check_failed()) return std::puts(cclgen_check_findings()), 0;
#else
    if (const char* fault = cclgen_cpu_first_kernel_fault()) return std::printf("fault: %s\n", fault), 0;
    std::printf("launches: %lld\n", static_cast<long long>(cclgen_cpu_emulated_launches()));
#endif
  }
}
