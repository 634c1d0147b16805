// The vendor functions that the bridge calls, declared here so that it builds without the vendors'
// headers. CUDA and HIP agree on these signatures and on the numbers in bridge.cpp, and RCCL has
// NCCL's names.
#ifndef CCLGEN_BRIDGE_GPU_H
#define CCLGEN_BRIDGE_GPU_H

#include <stddef.h>

#ifdef CCLGEN_BACKEND_CUDA
#define DEVICE(name) cuda##name
#define DEVICE_PREFIX "cuda"
#else
#define DEVICE(name) hip##name
#define DEVICE_PREFIX "hip"
#endif

using Stream = struct VendorStream*;
using Comm = struct VendorComm*;

extern "C" {
const char* DEVICE(GetErrorString)(int error);
int DEVICE(GetLastError)();
int DEVICE(GetDeviceCount)(int* count);
int DEVICE(SetDevice)(int device);
int DEVICE(MemGetInfo)(size_t* available, size_t* total);
int DEVICE(Malloc)(void** block, size_t bytes);
int DEVICE(Free)(void* block);
int DEVICE(MemcpyAsync)(void* to, const void* from, size_t bytes, int kind, Stream stream);
int DEVICE(StreamCreateWithFlags)(Stream* stream, unsigned flags);
int DEVICE(StreamSynchronize)(Stream stream);
int DEVICE(StreamDestroy)(Stream stream);

const char* ncclGetErrorString(int result);
int ncclCommInitAll(Comm* comms, int ranks, const int* devices);
int ncclCommAbort(Comm comm);
int ncclCommDestroy(Comm comm);
}

#endif
