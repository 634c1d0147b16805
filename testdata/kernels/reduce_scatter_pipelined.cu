// Written for the tests, in the style of a performance engineer: two streams, events and float4.
// Each chunk of every block goes to its owner, which sums one chunk while the next one arrives.
#include <cuda_runtime.h>
#include <mpi.h>
#include <nccl.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <vector>

static void require(bool ok, const char* what, int line) {
  if (ok) return;
  std::fprintf(stderr, "%s:%d: %s failed\n", __FILE__, line, what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}
#define OK(call) require((call) == 0, #call, __LINE__)

constexpr int kChunks = 4;
constexpr int kBuffers = 2;
constexpr int kBlock = 128;

static __device__ __forceinline__ float4 operator+(const float4& a, const float4& b) {
  return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
}

// The inbox has one row of `pitch` floats for each rank. Rows and `out` start on 16 bytes.
__global__ void __launch_bounds__(kBlock)
    sum_rows(float* __restrict__ out, const float* __restrict__ inbox, size_t len, size_t pitch, int ranks) {
  const size_t first = blockIdx.x * static_cast<size_t>(blockDim.x) + threadIdx.x;
  const size_t step = gridDim.x * static_cast<size_t>(blockDim.x);
  for (size_t v = first; v < len / 4; v += step) {
    float4 acc = make_float4(0.f, 0.f, 0.f, 0.f);
#pragma unroll 4
    for (int r = 0; r < ranks; ++r) acc = acc + __ldg(reinterpret_cast<const float4*>(inbox + r * pitch) + v);
    reinterpret_cast<float4*>(out)[v] = acc;
  }
  for (size_t i = len / 4 * 4 + first; i < len; i += step) {
    float acc = 0.f;
    for (int r = 0; r < ranks; ++r) acc += inbox[r * pitch + i];
    out[i] = acc;
  }
}

static struct {
  bool ready = false;
  int rank, ranks, sms;
  ncclComm_t nccl;
  cudaStream_t wire, math;
  cudaEvent_t arrived[kBuffers], summed[kBuffers];
  float* inbox = nullptr;
  size_t inbox_floats = 0;
} ctx;

static void setup(MPI_Comm comm) {
  OK(MPI_Comm_rank(comm, &ctx.rank));
  OK(MPI_Comm_size(comm, &ctx.ranks));
  ncclUniqueId id;
  if (ctx.rank == 0) OK(ncclGetUniqueId(&id));
  OK(MPI_Bcast(id.internal, NCCL_UNIQUE_ID_BYTES, MPI_CHAR, 0, comm));
  OK(ncclCommInitRank(&ctx.nccl, ctx.ranks, id, ctx.rank));

  int device, least, greatest;
  cudaDeviceProp prop;
  OK(cudaGetDevice(&device));
  OK(cudaGetDeviceProperties(&prop, device));
  ctx.sms = prop.multiProcessorCount;
  OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  OK(cudaStreamCreateWithPriority(&ctx.wire, cudaStreamNonBlocking, greatest));
  OK(cudaStreamCreateWithFlags(&ctx.math, cudaStreamNonBlocking));
  for (int b = 0; b < kBuffers; ++b) {
    OK(cudaEventCreateWithFlags(&ctx.arrived[b], cudaEventDisableTiming));
    OK(cudaEventCreateWithFlags(&ctx.summed[b], cudaEventDisableTiming));
  }
  ctx.ready = true;
}

extern "C" void reduce_scatter_mpi(float* __restrict__ grad, float* __restrict__ out, int64_t n,
                                   MPI_Fint handle, uint8_t*, int64_t) {
  MPI_Comm comm = MPI_Comm_f2c(handle);
  if (!ctx.ready) setup(comm);

  long long mine = n / ctx.ranks + (ctx.rank < n % ctx.ranks);
  std::vector<long long> len(ctx.ranks), start(ctx.ranks + 1, 0);
  OK(MPI_Allgather(&mine, 1, MPI_LONG_LONG, len.data(), 1, MPI_LONG_LONG, comm));
  std::partial_sum(len.begin(), len.end(), start.begin() + 1);
  const long long pitch = (*std::max_element(len.begin(), len.end()) + 4 * kChunks - 1) / (4 * kChunks) * 4;

  const size_t floats = kBuffers * ctx.ranks * pitch;
  if (floats > ctx.inbox_floats) {
    OK(cudaFree(ctx.inbox));
    OK(cudaMalloc(&ctx.inbox, floats * sizeof(float)));
    ctx.inbox_floats = floats;
  }

  for (int c = 0; c < kChunks; ++c) {
    const int b = c % kBuffers;
    float* inbox = ctx.inbox + b * ctx.ranks * pitch;
    auto piece = [&](int r) { return std::clamp(len[r] - c * pitch, 0LL, pitch); };
    const long long own = piece(ctx.rank);

    if (c >= kBuffers) OK(cudaStreamWaitEvent(ctx.wire, ctx.summed[b], 0));
    OK(ncclGroupStart());
    for (int r = 0; r < ctx.ranks; ++r) {
      if (piece(r) > 0)
        OK(ncclSend(grad + start[r] + c * pitch, piece(r), ncclFloat32, r, ctx.nccl, ctx.wire));
      if (own > 0) OK(ncclRecv(inbox + r * pitch, own, ncclFloat32, r, ctx.nccl, ctx.wire));
    }
    OK(ncclGroupEnd());
    OK(cudaEventRecord(ctx.arrived[b], ctx.wire));

    OK(cudaStreamWaitEvent(ctx.math, ctx.arrived[b]));
    if (own > 0) {
      const int blocks = static_cast<int>(std::min<long long>(own / (4 * kBlock) + 1, 4 * ctx.sms));
      sum_rows<<<blocks, kBlock, 0, ctx.math>>>(out + c * pitch, inbox, own, pitch, ctx.ranks);
      OK(cudaPeekAtLastError());
    }
    OK(cudaEventRecord(ctx.summed[b], ctx.math));
  }
  OK(cudaEventSynchronize(ctx.summed[(kChunks - 1) % kBuffers]));
}
