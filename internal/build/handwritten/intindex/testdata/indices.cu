// Each line that ends in "wraps" must be found, and no other.
#include <stdint.h>

#include <algorithm>

using index_t = int;

__global__ void flat(float* x, int64_t n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;  // wraps
  if (i < n) x[i] = 0;
}

__global__ void widened_too_late(float* x, int64_t n) {
  int64_t i = blockIdx.x * blockDim.x + threadIdx.x;  // wraps
  if (i < n) x[i] = 0;
}

__global__ void narrowed_again(float* x) {
  index_t i = int64_t(blockIdx.x) * 256 + threadIdx.x;  // wraps
  x[i] = 0;
}

__global__ void grid_stride(float* x, int n) {
  for (int i = blockIdx.x; i < n; i += gridDim.x) x[i] = 0;  // wraps
}

__global__ void row_times_hidden(float* x, int hidden) {
  const int row = blockIdx.x;
  float* start = x + row * hidden;  // wraps
  for (int c = threadIdx.x; c < hidden; c += blockDim.x) start[c] = 0;
}

__global__ void taken_apart(float* x, int64_t hidden) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;  // wraps
  x[i / hidden * hidden + i % hidden] = 0;
}

__global__ void one_block(float* x, int total) {
  for (int i = threadIdx.x; i < total; i += blockDim.x) x[i] = 0;
}

template <class Index>
struct Matrix {
  Matrix(float* data, Index width) : data(data), width(width) {}
  __device__ float& at(Index row, Index column) const { return data[row * width + column]; }  // wraps
  float* data;
  Index width;
};

__global__ void through_a_class(Matrix<int> narrow, Matrix<int64_t> wide, const int* ids) {
  narrow.at(ids[threadIdx.x], 0) = wide.at(blockIdx.x, threadIdx.x);
}

__device__ int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }  // wraps

__global__ void through_calls(float* x, int n) { x[std::min(thread_number(), n)] = 0; }

__global__ void launched_unseen(float* x, int hidden) { x[blockIdx.x * hidden] = 0; }  // wraps

__global__ void same_name(float* x, int64_t n, int width) {
  for (int64_t i = blockIdx.x; i < n; i += gridDim.x) x[i * width] = 0;
  for (int i = blockIdx.x; i < 4; ++i) x[i * width] = 0;  // wraps
}

__global__ void wide_with_lanes(float* x, float* totals, int64_t n, int width) {
  __shared__ float tile[1024];
  extern __shared__ float dynamic[];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  float* mine = dynamic + warp * width;
  tile[warp * width + lane] = mine[lane * width];
  const int64_t stride = int64_t(gridDim.x) * blockDim.x;
  for (int64_t i = int64_t(blockIdx.x) * blockDim.x + warp * 32 + lane; i < n; i += stride) x[i] = 0;
  totals[2 * blockIdx.x + 1] = totals[(blockIdx.x * blockDim.x + threadIdx.x) % 32];
}

__global__ void rank_numbers(float* x, const int64_t* starts, int rank, int ranks, int64_t n) {
  for (int peer = 0; peer < ranks; ++peer) x[peer * n + starts[rank * ranks + peer]] = 0;
}

__global__ void columns(float* x, const float* gamma, float* means, int rows, int hidden) {
  const int c = blockIdx.x * blockDim.x + threadIdx.x;
  for (int row = blockIdx.y * 64; row < rows; row += gridDim.y) {
    float* start = x + int64_t(row) * hidden;
    start[c] = x[int64_t(row) * hidden + c] * gamma[c] - means[row];
  }
}

__global__ void remainder(float* x, const float* gamma, int64_t hidden) {
  const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x, row = i / hidden;
  const int c = i - row * hidden, d = i % hidden;
  x[i] = gamma[c] + gamma[d];
}

extern "C" void send(const void*, const char*);

extern "C" void indices_mpi(int* ids, int64_t* starts, float* x, int64_t hidden, int64_t rows, int rank) {
  const int total = rows * hidden;  // wraps
  const int blocks = (rows * hidden + 255) / 256;
  flat<<<blocks, 256>>>(x, rows);
  widened_too_late<<<blocks,  // a launch over several lines, with >>> in a comment
                     256>>>(x, rows);
  narrowed_again<<<blocks, 256>>>(x);
  grid_stride<<<blocks, 1>>>(x, rows);
  row_times_hidden<<<rows, 256>>>(x, hidden);
  taken_apart<<<blocks, 256>>>(x, hidden);
  one_block<<<1, 256>>>(x, total);
  through_a_class<<<1, 1>>>(Matrix<int>(x, hidden), Matrix<int64_t>(x, hidden), ids);
  auto chosen = through_calls;
  chosen<<<blocks, 256>>>(x, rows);
  same_name<<<1, 1>>>(x, rows, hidden);
  wide_with_lanes<<<blocks, 256>>>(x, x, rows, hidden);
  rank_numbers<<<1, 1>>>(x, starts, rank, 8 * rank, rows);
  columns<<<blocks, 256>>>(x, x, x, rows, hidden);
  remainder<<<blocks, 256>>>(x, x, hidden);
  send(x + rank * rows, "<<<");
  send(x + rank * int(rows), ">>>");  // wraps
}
