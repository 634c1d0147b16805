// A node of three GPUs whose memory is the host's, for running the driver.
#include <cstdlib>
#include <cstring>

enum cudaError_t { cudaSuccess };
enum { cudaMemcpyHostToDevice };
inline int bound_device = -1;

inline const char* cudaGetErrorString(cudaError_t) { return ""; }
inline cudaError_t cudaGetDeviceCount(int* count) { return *count = 3, cudaSuccess; }
inline cudaError_t cudaSetDevice(int device) { return bound_device = device, cudaSuccess; }
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaMalloc(void** memory, size_t size) { return *memory = std::malloc(size), cudaSuccess; }
inline cudaError_t cudaFree(void* memory) { return std::free(memory), cudaSuccess; }
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t size, int) {
  return std::memcpy(to, from, size), cudaSuccess;
}
