// Follows the vendor's runtime header, and makes a kernel an ordinary function that a launch calls.
#if defined(__GNUC__) && !defined(__clang__) && defined(__ELF__)
struct cclgen_compiler_is_gcc;
#endif

// The attribute changes nothing, and shows in the compiler's dump.
#undef __global__
#define __global__ __attribute__((no_icf))
#undef __shared__
#define __shared__

template <class Kernel, class... Arguments>
int cclgen_call_kernel(Kernel kernel, Arguments... arguments) {
  kernel(arguments...);
  return 0;
}

#undef hipLaunchKernelGGL
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...) (kernel)(__VA_ARGS__)
#define cudaLaunchKernelEx(config, ...) cudaError_t(cclgen_call_kernel(__VA_ARGS__))
