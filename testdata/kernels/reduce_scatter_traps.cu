// A reduce-scatter of even blocks, written for the tests. It is correct unless the environment variable TRAP
// names one of its faults. A comment "finds NAME" marks each line that a finding may give for that fault.
#include <cuda_runtime.h>
#include <mpi.h>
#include <nccl.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

static bool trap(const char* name) {
  const char* chosen = std::getenv("TRAP");
  return chosen && std::strcmp(chosen, name) == 0;
}

__global__ void copy(float* to, const float* from, int64_t n) {
  const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) to[i] = from[i];
}

static int calls, rank, ranks;
static ncclComm_t comm;
static cudaStream_t compute, wire;
static cudaEvent_t reduced;
static float *token, *answer;

static void connect(MPI_Comm mpi) {
  ncclUniqueId id;
  if (rank == 0) ncclGetUniqueId(&id);
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, mpi);
  ncclCommInitRank(&comm, ranks, id, rank);  // finds made
}

static void exchange(float* grad, float* block, int64_t n) {
  const bool odd = rank == 1;
  const size_t count = trap("count") && odd ? n - 1 : n;
  const ncclDataType_t type = trap("type") && odd ? ncclInt32 : ncclFloat;
  if (count != size_t(n)) block = grad + rank * count;

  if (trap("order") && odd) ncclAllReduce(token, token, 1, ncclFloat, ncclMax, comm, wire);  // finds order
  ncclGroupStart();
  ncclReduceScatter(grad, block, count, type, ncclSum, comm, wire);  // finds count type order offset
  if (trap("group")) cudaStreamSynchronize(wire);                    // finds group
  ncclGroupEnd();
  if (trap("order") && !odd) ncclAllReduce(token, token, 1, ncclFloat, ncclMax, comm, wire);
}

extern "C" void reduce_scatter_mpi(float* grad, float* out, int64_t total, MPI_Fint handle, uint8_t*, int64_t) {
  const MPI_Comm mpi = MPI_Comm_f2c(handle);
  const bool first = calls++ == 0;
  MPI_Comm_rank(mpi, &rank);
  MPI_Comm_size(mpi, &ranks);
  if (trap("device")) cudaSetDevice(0);                    // finds device
  if (!first && trap("destroyed")) ncclCommDestroy(comm);  // finds destroyed
  if (first || trap("made") || trap("destroyed")) connect(mpi);
  if (first) {
    cudaStreamCreateWithFlags(&compute, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&wire, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&reduced, cudaEventDisableTiming);
    cudaMalloc(&token, sizeof(float));
    cudaMemsetAsync(token, 0, sizeof(float), wire);
  }

  const int64_t n = total / ranks;
  float* block = trap("offset") ? grad : grad + rank * n;
  if (first || !trap("cached")) {
    exchange(grad, block, n);
    cudaEventRecord(reduced, wire);
    if (!trap("event")) cudaStreamWaitEvent(compute, reduced, 0);
  }
  if (trap("cached")) {
    if (first) cudaMalloc(&answer, n * sizeof(float));
    if (first) cudaMemcpyAsync(answer, block, n * sizeof(float), cudaMemcpyDeviceToDevice, compute);
    block = answer;
  }
  copy<<<(n + 63) / 64, 64, 0, compute>>>(out, block, n);  // finds event sync

  cudaStreamSynchronize(wire);
  if (!trap("sync")) cudaStreamSynchronize(compute);
  if (trap("made")) ncclCommDestroy(comm);
}
