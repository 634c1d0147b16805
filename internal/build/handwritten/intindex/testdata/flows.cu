// Each line that ends in "wraps" must be found, and no other.
#include <mpi.h>
#include <nccl.h>
#include <stdint.h>
#include <string.h>

#include <array>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <vector>

__global__ void at(float* x, int i) { x[i] = 0; }

std::vector<int> starts_of(int rows, int width) {
  std::vector<int> starts;
  for (int peer = 0; peer < 8; ++peer) starts.push_back(rows * width);  // wraps
  return starts;
}

void containers(float* x, int64_t rows, int64_t width) {
  std::vector<int> indexed(4);
  indexed[1] = rows * width;  // wraps
  at<<<1, 1>>>(x, indexed[1]);
  std::vector<int> other(4);
  other[0] = rows * width;
  for (int start : starts_of(rows, width)) at<<<1, 1>>>(x, start);

  std::vector<int> counts(4, rows * width);  // wraps
  std::vector<int> offsets(4);
  std::partial_sum(counts.begin(), counts.end(), offsets.begin());
  const std::vector<int> copy = offsets;
  at<<<1, 1>>>(x, copy.back());

  const std::array<int, 2> array{int(rows * width), 0};  // wraps
  at<<<1, 1>>>(x, array[0]);
  std::map<int, int> map;
  map[0] = rows * width;  // wraps
  at<<<1, 1>>>(x, map.at(0));
  std::unordered_map<long, int> hashed;
  hashed.emplace(1, rows * width);  // wraps
  at<<<1, 1>>>(x, hashed.find(1)->second);
  std::set<int> set;
  set.insert(rows * width);  // wraps
  at<<<1, 1>>>(x, *set.begin());
  std::deque<int> deque;
  deque.push_back(rows * width);  // wraps
  at<<<1, 1>>>(x, deque.front());
  std::list<int> list;
  list.push_back(rows * width);  // wraps
  at<<<1, 1>>>(x, list.front());

  const auto [first, second] = std::make_pair(int(rows * width), 1);  // wraps
  at<<<1, 1>>>(x, first + second);
  const auto tuple = std::make_tuple(int(rows * width),  // wraps
                                     2.0);
  at<<<1, 1>>>(x, std::get<0>(tuple));
  const std::optional<int> maybe = rows * width;  // wraps
  at<<<1, 1>>>(x, *maybe);
  const auto unique = std::make_unique<int[]>(2);
  unique[1] = rows * width;  // wraps
  at<<<1, 1>>>(x, unique[1]);
  const auto shared = std::make_shared<int>(rows * width);  // wraps
  at<<<1, 1>>>(x, *shared);
  const std::function<int(int64_t)> offset = [=](int64_t row) { return int(row * width); };  // wraps
  at<<<1, 1>>>(x, offset(rows));

  std::vector<float*> tensors{x};
  tensors[0][int(rows) * int(width)] = 0;  // wraps
  std::vector<int64_t> wide(4, rows * width);
  x[wide[1]] = 0;
}

struct Layout {
  virtual int start(int64_t row, int64_t width) const = 0;
  virtual int unused(int64_t row, int64_t width) const { return row * width; }
};

struct Dense : Layout {
  int start(int64_t row, int64_t width) const override { return row * width; }  // wraps
};

__global__ void from_table(float* x, const int* starts) { x[starts[threadIdx.x]] = 0; }
__global__ void short_product(float* x, int width) { x[__umul24(blockIdx.x, width)] = 0; }  // wraps

void detours(float* x, int64_t rows, int64_t width) {
  const Layout& layout = Dense();
  at<<<1, 1>>>(x, layout.start(rows, width));

  int original = rows * width, copied;  // wraps
  memcpy(&copied, &original, sizeof copied);
  at<<<1, 1>>>(x, copied);

  int own = rows * width, before;  // wraps
  MPI_Exscan(&own, &before, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  at<<<1, 1>>>(x, before);

  int* const on_host = new int[2];
  on_host[1] = rows * width;  // wraps
  int* on_device;
  cudaMalloc(&on_device, 8);
  cudaMemcpy(on_device, on_host, 8, cudaMemcpyHostToDevice);
  from_table<<<1, 2>>>(x, on_device);

  float* staging;
  cudaMalloc(&staging, rows * width * 4);
  cudaMemset(staging + int(rows) * int(width), 0, 4);  // wraps
  short_product<<<1, 1>>>(x, width);
}

__global__ void guarded(float* x, int total) {
  const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < total) x[i] = 0;
}

__global__ void whole(float* x, int64_t length) {
  for (int i = threadIdx.x; i < length; i += blockDim.x) x[i] = 0;  // wraps
}

__global__ void one_row(float* x, int64_t width) {
  for (int i = threadIdx.x; i < width; i += blockDim.x) x[i] = 0;
}

void bounds(float* x, int64_t rows, int64_t width, int64_t length) {
  guarded<<<1, 1>>>(x, rows * width);  // wraps
  whole<<<1, 1>>>(x, length);
  one_row<<<1, 1>>>(x, width);
  const int count = length;  // wraps
  ncclAllReduce(x, x, count, ncclFloat, ncclSum, nullptr, nullptr);
  ncclAllReduce(x, x, int(width), ncclFloat, ncclSum, nullptr, nullptr);
  for (int64_t done = 0; done < length; done += 1024) {
    const int chunk = std::min<int64_t>(1024, length - done);
    cudaMemset(x + done, 0, chunk);
  }
}

extern "C" void flows_mpi(float* x, int64_t rows, int64_t width, int64_t length) {
  containers(x, rows, width);
  detours(x, rows, width);
  bounds(x, rows, width, length);
}
