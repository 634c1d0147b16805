// Written for the tests, in the style of a framework's operator: templates, shuffles and packed bf16.
// Ranks that are linked by shared groups all-reduce their sums on a communicator of their own.
#include <cuda_bf16.h>
#include <cuda_runtime.h>
#include <mpi.h>
#include <nccl.h>

#include <cstdint>
#include <cstdio>
#include <vector>

#define GN_CHECK(expr)                                                              \
  if (const int status = (expr); status != 0) {                                     \
    std::fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #expr, status); \
    MPI_Abort(MPI_COMM_WORLD, status);                                              \
  }

namespace {

using bf16 = __nv_bfloat16;

struct Shape {
  int64_t channels, pixels;  // of this rank's tile
  int64_t first_channel, group_width;
  int64_t first_group, groups;  // of the linked ranks

  __device__ int64_t slot(int64_t row) const {
    return row / channels * groups + (first_channel + row % channels) / group_width - first_group;
  }
};

template <typename T>
__device__ __forceinline__ T warp_sum(T value) {
#pragma unroll
  for (int offset = 16; offset > 0; offset >>= 1) value += __shfl_down_sync(0xffffffffu, value, offset);
  return value;
}

// One block for each image and channel. It needs two Acc of shared memory for each warp.
template <typename Acc, int kThreads>
__global__ void __launch_bounds__(kThreads)
    moments_kernel(const bf16* __restrict__ x, Acc* sums, Shape shape) {
  extern __shared__ __align__(16) unsigned char smem[];
  Acc* partial = reinterpret_cast<Acc*>(smem);
  const int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize, warps = blockDim.x / warpSize;
  const bf16* row = x + blockIdx.x * shape.pixels;

  Acc sum = 0, squares = 0;
  for (int p = threadIdx.x; p < shape.pixels; p += kThreads) {
    const Acc value = __bfloat162float(row[p]);
    sum += value;
    squares += value * value;
  }
  sum = warp_sum(sum);
  squares = warp_sum(squares);
  if (lane == 0) {
    partial[warp] = sum;
    partial[warps + warp] = squares;
  }
  __syncthreads();
  if (warp < 2) {
    const Acc total = warp_sum(lane < warps ? partial[warp * warps + lane] : Acc(0));
    if (lane == 0) atomicAdd(&sums[2 * shape.slot(blockIdx.x) + warp], total);
  }
}

template <bool kPacked>
__global__ void normalize_kernel(bf16* out, const bf16* x, const bf16* gamma, const bf16* beta,
                                 const double* sums, Shape shape, float eps) {
  __shared__ float mean, scale, shift;
  const int64_t row = blockIdx.x;
  if (threadIdx.x == 0) {
    const double2 total = reinterpret_cast<const double2*>(sums)[shape.slot(row)];
    const double count = shape.group_width * shape.pixels, average = total.x / count;
    mean = average;
    scale = rsqrtf(fmax(total.y / count - average * average, 0.0) + eps) * float(gamma[row % shape.channels]);
    shift = beta[row % shape.channels];
  }
  __syncthreads();
  if constexpr (kPacked) {
    const auto* from = reinterpret_cast<const __nv_bfloat162*>(x + row * shape.pixels);
    auto* to = reinterpret_cast<__nv_bfloat162*>(out + row * shape.pixels);
    for (int p = threadIdx.x; p < shape.pixels / 2; p += blockDim.x) {
      const float2 pair = __bfloat1622float2(from[p]);
      to[p] = __floats2bfloat162_rn(fmaf(pair.x - mean, scale, shift), fmaf(pair.y - mean, scale, shift));
    }
  } else {
    for (int p = threadIdx.x; p < shape.pixels; p += blockDim.x) {
      const int64_t at = row * shape.pixels + p;
      out[at] = __float2bfloat16(fmaf(__bfloat162float(x[at]) - mean, scale, shift));
    }
  }
}

}  // namespace

extern "C" void groupnorm_mpi(const bf16* beta, const bf16* gamma, bf16* out, const bf16* x, int64_t batch,
                              int64_t channels, double eps, int64_t groups, int64_t pixels, MPI_Fint comm_f,
                              uint8_t* /*workspace*/, int64_t /*workspace_bytes*/) {
  static ncclComm_t world = nullptr, linked = nullptr;
  static cudaStream_t stream = nullptr;
  static std::vector<int> split_colors;
  static double* sums = nullptr;
  static size_t sums_bytes = 0;

  const MPI_Comm comm = MPI_Comm_f2c(comm_f);
  int rank = 0, size = 0;
  GN_CHECK(MPI_Comm_rank(comm, &rank));
  GN_CHECK(MPI_Comm_size(comm, &size));
  if (!world) {
    ncclUniqueId id;
    if (rank == 0) GN_CHECK(ncclGetUniqueId(&id));
    GN_CHECK(MPI_Bcast(&id, sizeof(id), MPI_BYTE, 0, comm));
    GN_CHECK(ncclCommInitRank(&world, size, id, rank));
    GN_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  }

  std::vector<int64_t> edge(size + 1, 0);
  GN_CHECK(MPI_Allgather(&channels, 1, MPI_INT64_T, &edge[1], 1, MPI_INT64_T, comm));
  for (int r = 0; r < size; ++r) edge[r + 1] += edge[r];
  const int64_t width = edge[size] / groups;
  if (width == 0) return;

  // A rank's color is the first rank that it is linked to.
  std::vector<int> colors(size, 0);
  for (int r = 1; r < size; ++r) colors[r] = edge[r] % width == 0 ? r : colors[r - 1];
  int begin = colors[rank], end = rank + 1;
  while (end < size && colors[end] == begin) ++end;
  const bool alone = end - begin == 1;
  if (colors != split_colors) {
    if (linked) GN_CHECK(ncclCommDestroy(linked));
    GN_CHECK(ncclCommSplit(world, alone ? NCCL_SPLIT_NOCOLOR : begin, rank, &linked, nullptr));
    split_colors = colors;
  }

  const Shape shape{
      channels, pixels, edge[rank], width, edge[begin] / width, (edge[end] - edge[begin]) / width};
  const size_t count = 2 * batch * shape.groups;
  if (count == 0) return;
  if (count * sizeof(double) > sums_bytes) {
    GN_CHECK(cudaFree(sums));
    GN_CHECK(cudaMalloc(&sums, sums_bytes = count * sizeof(double)));
  }

  constexpr int kThreads = 128;
  const dim3 grid(batch * channels);
  GN_CHECK(cudaMemsetAsync(sums, 0, count * sizeof(double), stream));
  if (channels > 0) {
    moments_kernel<double, kThreads>
        <<<grid, kThreads, 2 * (kThreads / 32) * sizeof(double), stream>>>(x, sums, shape);
  }
  if (!alone) GN_CHECK(ncclAllReduce(sums, sums, count, ncclDouble, ncclSum, linked, stream));
  if (channels > 0) {
    auto kernel = pixels % 2 == 0 ? normalize_kernel<true> : normalize_kernel<false>;
    kernel<<<grid, kThreads, 0, stream>>>(out, x, gamma, beta, sums, shape, static_cast<float>(eps));
  }
  GN_CHECK(cudaGetLastError());
  GN_CHECK(cudaStreamSynchronize(stream));
}
