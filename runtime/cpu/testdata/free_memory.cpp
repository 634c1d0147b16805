// Prints the free memory of the machine whose proc and sys folders lie under the argument.
#include <cstdio>

#include "../machine.h"

int main(int, char** arguments) { std::printf("%lld", (long long)cclgen_device::free_memory(arguments[1])); }
