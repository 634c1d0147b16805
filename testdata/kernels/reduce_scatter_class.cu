// Written for the tests, in the style of a C++ library: classes, exceptions and the null stream.
// It all-reduces the gradient in place, and keeps this rank's block.
#include <mpi.h>
#include <nccl.h>

#include <cstdint>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

namespace sharding {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorName(status));
}

inline void check(ncclResult_t status) {
  if (status != ncclSuccess) throw std::runtime_error(std::string("NCCL: ") + ncclGetErrorString(status));
}

template <typename T>
struct Span {
  T* data;
  std::size_t size;

  __host__ __device__ T& operator[](std::size_t i) const { return data[i]; }
  Span subspan(std::size_t offset, std::size_t count) const { return {data + offset, count}; }
};

template <typename T>
struct Copy {
  Span<T> from, to;

  __device__ void operator()(std::size_t i) const { to[i] = from[i]; }
};

template <typename Body>
__global__ void forEachKernel(std::size_t count, Body body) {
  const std::size_t stride = std::size_t{blockDim.x} * gridDim.x;
  for (auto i = std::size_t{blockDim.x} * blockIdx.x + threadIdx.x; i < count; i += stride) body(i);
}

template <typename Body>
void forEach(std::size_t count, const Body& body) {
  forEachKernel<<<dim3(8), dim3(64)>>>(count, body);
  check(cudaGetLastError());
}

class Communicator {
 public:
  explicit Communicator(MPI_Comm parent) {
    MPI_Comm_dup(parent, &mpi_);
    MPI_Comm_rank(mpi_, &rank_);
    MPI_Comm_size(mpi_, &size_);
    ncclUniqueId id{};
    if (rank_ == 0) check(ncclGetUniqueId(&id));
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, mpi_);
    check(ncclCommInitRank(&nccl_, size_, id, rank_));
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() { ncclCommDestroy(nccl_); }

  std::uint64_t share(std::uint64_t total) const {
    std::uint64_t ranks = 1;
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_UINT64_T, MPI_SUM, mpi_);
    return total / ranks + (static_cast<std::uint64_t>(rank_) < total % ranks);
  }

  std::uint64_t sumOfLowerRanks(std::uint64_t value) const {
    std::uint64_t result = 0;
    MPI_Exscan(&value, &result, 1, MPI_UINT64_T, MPI_SUM, mpi_);
    return rank_ == 0 ? 0 : result;
  }

  void allReduce(Span<float> values) const {
    check(ncclAllReduce(values.data, values.data, values.size, ncclFloat32, ncclSum, nccl_, nullptr));
  }

 private:
  MPI_Comm mpi_ = MPI_COMM_NULL;
  ncclComm_t nccl_ = nullptr;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace sharding

extern "C" void reduce_scatter_mpi(float* grad, float* out, std::int64_t n, MPI_Fint comm, std::uint8_t*,
                                   std::int64_t) {
  using namespace sharding;
  try {
    static const auto world = std::make_unique<Communicator>(MPI_Comm_f2c(comm));
    const Span<float> whole{grad, static_cast<std::size_t>(n)};
    const Span<float> block{out, world->share(whole.size)};
    world->allReduce(whole);
    forEach(block.size, Copy<float>{whole.subspan(world->sumOfLowerRanks(block.size), block.size), block});
    check(cudaDeviceSynchronize());
  } catch (const std::exception& error) {
    std::cerr << __FILE__ << ": " << error.what() << std::endl;
    MPI_Abort(MPI_Comm_f2c(comm), 1);
  }
}
