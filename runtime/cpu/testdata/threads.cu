// Hand-written kernels, for both devices and both dialects. threads_test.go says what each scenario gives.
#include <map>
#include <string>

#include "threads_kernels.h"

#ifdef __HIPCC__
#define API(name) hip##name
#else
#define API(name) cuda##name
#endif

namespace {

int* data;

int at(int i) {
  int value = 0;
  API(Memcpy)(&value, data + i, sizeof value, API(MemcpyDeviceToHost));
  return value;
}

#define LAUNCH(kernel, threads, ...) kernel<<<1, threads>>>(__VA_ARGS__)

struct Buffer {
  operator int*() const { return data; }
};

template <class T>
int& calls() {
  static int count;
  return count;
}

void launches() {
  assert(++calls<int>() == 1);  // in each copy
  ops::count<<<1, 8>>>(data, (int*)NULL);
  assert(at(7) == 8);
  ::ops::count<int, (16 >> 2)>
      <<<dim3(1), 8,
         0, 0>>>(Buffer{}, NULL, 1);
  assert(at(7) == 30);
  int evaluated = 0;
  LAUNCH(ops::count<int>, 8, data, 0, ++evaluated);
  assert(at(7) == 9 && evaluated == 1);
  evaluated ? put<<<1, 1>>>(data, "<<<") : put<<<1, 1>>>(data, 1);
  assert(at(0) == '<');
  void (*table[])(int*, int) = {put};
  table[0]<<<1, 1>>>(data, 2.5);
  assert(at(0) == 2);

  char c = 1;
  Big big{{10}};
  big.values[99] = 100;
  double d = 1000;
  void* arguments[] = {&c, &data, &big, &d};
  assert(API(LaunchKernel)((const void*)mixed, 1, 4, arguments, 0, 0) == API(Success));
  assert(at(3) == 1114);
#ifdef __HIPCC__
  hipLaunchKernelGGL(HIP_KERNEL_NAME(ops::count<int, 3>), dim3(1), dim3(8), 0, 0, data);
#else
  const cudaLaunchConfig_t config{1, 8, 0, 0, nullptr, 0};
  cudaLaunchKernelEx(&config, ops::count<int, 3>, data, nullptr, 0.5);
#endif
  assert(at(7) == 22);
  number<<<dim3(2, 3, 2), dim3(5, 4, 3)>>>(data);
  for (int i = 0; i < 720; i += 7) assert(at(i) == i);
  assert(API(GetLastError)() == API(Success));
}

void refused() { assert(API(GetLastError)() != API(Success)); }

const std::map<std::string, void (*)()> scenarios = {
    {"launches", launches},
    {"shared memory", [] {
       reverse<<<3, 128, 512>>>(data, true);
       assert(at(2 * 128 + 7) == 122 + 240);
       API(FuncSetAttribute)((void*)reverse, API(FuncAttributeMaxDynamicSharedMemorySize), 60000);
       reverse<<<1, 128, 60000>>>(data, true);
       assert(API(GetLastError)() == API(Success));
     }},
    {"shuffles and votes", [] {
       shuffles<<<2, 128>>>(data);
       assert(at(0) == 4 && at(1) == 4);
     }},
    {"lanes in step", [] {
       neighbours<<<1, 128>>>(data, 1, true, true);
       assert(at(70) == 71 && at(128 + 70) == 70);
     }},
    {"atomics", [] {
       atomics<<<3, 128>>>(data, true);
       assert(at(0) == 384 && at(1) == 127 && at(2) == __float_as_int(192) && at(3) == 768);
       wait_for_last<<<1, 128>>>(data + 4);
       use_bits<<<1, 1>>>(data);
       assert(at(0) == 0x08000000 + 27 + 0xab00 + 1 + 8);
     }},
    {"variables and a fence", [] {
       const int factors[] = {2, 3};
       API(MemcpyToSymbol)(scale, factors, sizeof factors);
       last_block_sums<<<5, 1>>>(data, true);
       unsigned blocks = 0;
       API(MemcpyFromSymbol)(&blocks, finished, sizeof blocks);
       assert(at(0) == 30 && blocks == 5);
     }},

    {"no fence", [] { last_block_sums<<<5, 1>>>(data, false); }},
    {"no barrier", [] { reverse<<<1, 128, 512>>>(data, false); }},
    {"no barrier after atomics", [] { atomics<<<1, 128>>>(data, false); }},
    {"no __syncwarp", [] { neighbours<<<1, 128>>>(data, 1, false, true); }},
    {"no shuffle", [] { neighbours<<<1, 128>>>(data, 1, true, false); }},
    {"__syncwarp across warps", [] { neighbours<<<1, 128>>>(data, 64, true, true); }},
    {"past dynamic shared memory", [] { reverse<<<1, 128, 508>>>(data, true); }},
    {"a divergent barrier", [] { diverge<<<2, 64>>>(); }},
    {"a shuffle reads an absent lane", [] { read_absent<<<1, 64>>>(); }},
    {"a failed assertion", [] { insist<<<1, 64>>>(); }},
    {"an empty grid", [] { diverge<<<0, 1>>>(), refused(); }},
    {"too much shared memory", [] { diverge<<<1, 1, 100000>>>(), refused(); }},
    {"past the launch bounds", [] { ops::count<<<1, 512>>>(data), refused(); }},
};

}  // namespace

extern "C" void run_scenario(const char* name) {
  API(Malloc)(&data, 4096);
  API(Memset)(data, 0, 4096);
  scenarios.at(name)();
  API(Free)(data);
}
