// Written for the tests, in the style of a C programmer: macros, globals and one stream.
// ncclReduceScatter needs equal blocks, so uneven ones are padded to the longest.
#include <cuda_runtime.h>
#include <mpi.h>
#include <nccl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define DIE(what)                                             \
  do {                                                        \
    fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, what); \
    MPI_Abort(MPI_COMM_WORLD, 1);                             \
  } while (0)

#define CUDACHECK(cmd)                                \
  do {                                                \
    cudaError_t e = cmd;                              \
    if (e != cudaSuccess) DIE(cudaGetErrorString(e)); \
  } while (0)

#define NCCLCHECK(cmd)                                \
  do {                                                \
    ncclResult_t r = cmd;                             \
    if (r != ncclSuccess) DIE(ncclGetErrorString(r)); \
  } while (0)

#define THREADS 256

static ncclComm_t g_comm = NULL;
static cudaStream_t g_stream;
static float* g_padded = NULL;
static size_t g_capacity = 0;

__global__ void pad_block(float* dst, const float* src, int64_t count, int64_t padded) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < padded) dst[i] = i < count ? src[i] : 0.0f;
}

extern "C" void reduce_scatter_mpi(float* grad, float* out, int64_t n, MPI_Fint fcomm, uint8_t* workspace,
                                   int64_t workspace_len) {
  MPI_Comm comm = MPI_Comm_f2c(fcomm);
  int rank, nranks;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &nranks);

  if (g_comm == NULL) {
    ncclUniqueId id;
    if (rank == 0) NCCLCHECK(ncclGetUniqueId(&id));
    MPI_Bcast(&id, sizeof(id), MPI_BYTE, 0, comm);
    NCCLCHECK(ncclCommInitRank(&g_comm, nranks, id, rank));
    CUDACHECK(cudaStreamCreate(&g_stream));
  }

  int64_t* counts = (int64_t*)malloc(nranks * sizeof(int64_t));
  for (int p = 0; p < nranks; p++) counts[p] = n / nranks + (p < n % nranks);
  int64_t longest = counts[0];

  if (n == longest * nranks) {
    NCCLCHECK(ncclReduceScatter(grad, out, longest, ncclFloat, ncclSum, g_comm, g_stream));
  } else {
    size_t bytes = longest * nranks * sizeof(float);
    float* padded = (float*)workspace;
    if (workspace == NULL || (size_t)workspace_len < bytes) {
      if (bytes > g_capacity) {
        CUDACHECK(cudaFree(g_padded));
        CUDACHECK(cudaMalloc((void**)&g_padded, bytes));
        g_capacity = bytes;
      }
      padded = g_padded;
    }
    int64_t offset = 0;
    for (int p = 0; p < nranks; p++) {
      pad_block<<<(longest + THREADS - 1) / THREADS, THREADS, 0, g_stream>>>(
          padded + p * longest, grad + offset, counts[p], longest);
      offset += counts[p];
    }
    CUDACHECK(cudaGetLastError());
    float* mine = padded + rank * longest;
    NCCLCHECK(ncclReduceScatter(padded, mine, longest, ncclFloat, ncclSum, g_comm, g_stream));
    CUDACHECK(cudaMemcpyAsync(out, mine, counts[rank] * sizeof(float), cudaMemcpyDeviceToDevice, g_stream));
  }
  CUDACHECK(cudaStreamSynchronize(g_stream));
  free(counts);
}
