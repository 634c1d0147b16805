// An all-reduce that goes through every MPI call of the stand-in. The low digits of n choose a misdeed, so that
// one build serves all cases.
#include <cuda_runtime.h>
#include <mpi.h>
#include <nccl.h>
#include <nvtx3/nvToolsExt.h>
#include <roctracer/roctx.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "mpi_calls.h"

enum Misdeed {
  none,
  launches,
  caches,
  skips_later_calls,
  aborts,
  exits,
  crashes,
  jumps,
  throws,
  sleeps,
  mixes_collectives,
  mixes_counts,
  awaits_nobody,
  leaks,
  destroys_later,
  reads_early,
  asserts,
  sends_first,
  waits_first,
  sends_to_nobody,
  changes_sent,
  never_waits,
  overlaps,
  trusts_fresh_memory,
  trusts_workspace,
  overruns_workspace,
  trusts_a_local,
};

__global__ void add_unset(float* out) {
  float sum;
  sum += out[0];
  out[0] = sum;
}

// Its static would be one for all ranks, unless each has a copy of this file to itself.
inline int& calls() {
  static int count = 0;
  return count;
}

__global__ void twice_half(float* out, int64_t n) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) out[i] = out[i] * 2 / 2;
}

__global__ void add_first(float* out, const float* term) { *out += *term; }

// Each rank sends to the next, in one of the wrong ways.
static void pass_round(int64_t misdeed, MPI_Comm comm, int rank, int size) {
  if (misdeed < sends_first || misdeed > overlaps) return;
  const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  int sent = rank, got;
  MPI_Request request = MPI_REQUEST_NULL;
  if (misdeed == overlaps) MPI_Sendrecv(&sent, 1, MPI_INT, next, 0, &sent, 1, MPI_INT, previous, 0, comm, MPI_STATUS_IGNORE);
  if (misdeed == sends_first) MPI_Send(&sent, 1, MPI_INT, next, 0, comm);
  if (misdeed != sends_first) MPI_Isend(&sent, 1, MPI_INT, next, 0, comm, &request);
  if (misdeed == waits_first) MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (misdeed == changes_sent) sent = -1;
  if (misdeed != sends_to_nobody || rank != 1) MPI_Recv(&got, 1, MPI_INT, previous, 0, comm, MPI_STATUS_IGNORE);
  if (misdeed != never_waits) MPI_Wait(&request, MPI_STATUS_IGNORE);
}

extern "C" void all_reduce_mpi(float* out, const float* x, int64_t n, MPI_Fint handle, uint8_t* workspace,
                               int64_t workspace_bytes) {
  static ncclComm_t nccl;
  static float* kept;
  static int* pinned;
  const MPI_Comm comm = MPI_Comm_f2c(handle);
  const int64_t misdeed = n % 100;
  const int call = ++calls();
  int rank, size, values[2] = {};
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  if (call == 1) {
    ncclUniqueId id;
    if (rank == 0) ncclGetUniqueId(&id);
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, comm);
    ncclCommInitRank(&nccl, size, id, rank);
    cudaMalloc(&kept, n * sizeof *kept);
    cudaMallocHost(&pinned, sizeof *pinned);
    nvtxRangePush("MPI"), roctxRangePush("MPI");
    try_every_call(comm, rank, size);
    nvtxRangePop(), roctxRangePop();
    printf("rank %d is ready\n", rank);
  }
  if (rank == 1) {
    if (misdeed == aborts) fprintf(stderr, "out of luck\n"), MPI_Abort(comm, 7);
    if (misdeed == exits) exit(0);
    if (misdeed == crashes) *reinterpret_cast<volatile int*>(n - misdeed) = 1;
    if (misdeed == jumps) reinterpret_cast<void (*)()>(n)();
    if (misdeed == throws) throw std::runtime_error("no way");
    if (misdeed == asserts) abort();
    if (misdeed == sleeps) sleep(1000);
    if (misdeed == mixes_collectives) MPI_Barrier(comm);
    if (misdeed == awaits_nobody) MPI_Recv(values, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
  }
  pass_round(misdeed, comm, rank, size);
  MPI_Bcast(values, misdeed == mixes_counts && rank == 1 ? 2 : 1, MPI_INT, 0, comm);
  if (misdeed == skips_later_calls && call > 1) return;
  if (misdeed == leaks) cudaMalloc(&kept, n * sizeof *kept);
  if (misdeed != caches || call == 1) ncclAllReduce(x, kept, n, ncclFloat, ncclSum, nccl, nullptr);
  cudaMemcpyAsync(out, kept, n * sizeof *kept, cudaMemcpyDeviceToDevice);
  if (misdeed == trusts_fresh_memory) {
    float* fresh;
    cudaMalloc(&fresh, 4 << 20);  // large enough to come from the system, as zeros
    add_first<<<1, 1>>>(out, fresh);
    cudaFree(fresh);
  }
  if (misdeed == trusts_workspace && workspace != nullptr) {
    if (call == 1) cudaMemsetAsync(workspace, 0, workspace_bytes);
    add_first<<<1, 1>>>(out, reinterpret_cast<float*>(workspace));
  }
  if (misdeed == trusts_a_local) add_unset<<<1, 1>>>(out);
  if (misdeed == overruns_workspace) cudaMemsetAsync(workspace, 0, workspace_bytes + 1);
  if (misdeed == launches) twice_half<<<(n + 63) / 64, 64>>>(out, n);
  cudaMemcpyAsync(pinned, x, sizeof *pinned, cudaMemcpyDeviceToHost);
  if (misdeed == reads_early) MPI_Allreduce(pinned, values, 1, MPI_INT, MPI_MAX, comm);
  cudaDeviceSynchronize();
  if (misdeed == destroys_later && call == 2) ncclCommDestroy(nccl);
}
