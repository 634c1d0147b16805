// Times MPI's in-place f32 reduce-scatter of BYTES a rank, and prints the median of the slowest rank
// in microseconds. Usage: mpirun -np N mpi_reduce_scatter BYTES ITERATIONS
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <cstring>

#include "timing.h"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  bind_to_core(rank);
  const size_t count = std::strtoull(argv[1], nullptr, 10) / sizeof(float);
  const float* const input = allocate_ones(count);
  float* const data = allocate_ones(count);
  const int block = static_cast<int>(count / ranks), iterations = std::atoi(argv[2]);
  std::vector<double> times;
  for (int i = 0; i < kWarmups + iterations; ++i) {
    std::memcpy(data, input, count * sizeof(float));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);  // the first takes up the ranks' different waits
    double took = microseconds(
        [&] { MPI_Reduce_scatter_block(MPI_IN_PLACE, data, block, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD); });
    if (data[block - 1] != static_cast<float>(ranks)) MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Allreduce(MPI_IN_PLACE, &took, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (i >= kWarmups) times.push_back(took);
  }
  if (rank == 0) print_median(times);
  MPI_Finalize();
}
