// Follows the export of groupnorm, whose groupnorm_mpi is renamed to exported_mpi, and calls it as
// other hosts may. The last call of each round is the one that the recipe asks for.
#undef groupnorm_mpi

#define MUST(call) ((call) == 0 ? void() : std::abort())

// The interface for hosts without MPI, from its first call to its last.
static void run_once(void* const* tensors, int64_t batch, int64_t channels, int64_t groups, int64_t pixels,
                     double eps, MPI_Comm comm, int rank, int ranks) {
  ncclUniqueId id;
  ncclComm_t nccl_comm;
  if (rank == 0) MUST(ncclGetUniqueId(&id));
  MUST(MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, comm));
  MUST(ncclCommInitRank(&nccl_comm, ranks, id, rank));
  std::vector<int64_t> lengths(ranks), blocks(ranks + 1);
  MUST(MPI_Allgather(&channels, 1, MPI_INT64_T, lengths.data(), 1, MPI_INT64_T, comm));
  const int64_t sizes[] = {batch, std::accumulate(lengths.begin(), lengths.end(), int64_t{0}), pixels,
                           groups};
  const int64_t* const given[] = {lengths.data()};

  cclgen_error error;
  cclgen_world world;
  void* kernel;
  MUST(groupnorm_open_world(nccl_comm, &world, &error));
  MUST(groupnorm_create(&world, &kernel, &error));
  MUST(groupnorm_deal(ranks, sizes, given, blocks.data(), &error));
  MUST(groupnorm_resize(kernel, sizes, blocks.data(), &error));
  MUST(groupnorm_run(kernel, tensors, &eps, &error));
  MUST(groupnorm_destroy(kernel, &error));
  MUST(groupnorm_close_world(&world, &error));
}

extern "C" void groupnorm_mpi(void* beta, void* gamma, void* out, void* x, int64_t batch, int64_t channels,
                              double eps, int64_t groups, int64_t pixels, MPI_Fint handle, uint8_t*,
                              int64_t) {
  const MPI_Comm comm = MPI_Comm_f2c(handle);
  int rank, ranks;
  MUST(MPI_Comm_rank(comm, &rank));
  MUST(MPI_Comm_size(comm, &ranks));
  const auto call = [&](MPI_Comm on, int64_t samples, int64_t length) {
    exported_mpi(beta, gamma, out, x, samples, channels, eps, groups, length, MPI_Comm_c2f(on), nullptr, 0);
  };
  if (eps == 1) call(comm, batch, pixels - rank);

  static bool warm = false;
  if (!warm) {
    MPI_Comm reversed;
    MUST(MPI_Comm_split(comm, 0, -rank, &reversed));
    call(reversed, batch, pixels);
    MUST(MPI_Comm_free(&reversed));
    call(comm, batch, pixels);
    void* const tensors[] = {x, gamma, beta, out};
    run_once(tensors, batch, channels, groups, pixels, eps, comm, rank, ranks);
    warm = true;
    return;
  }
  call(comm, 1, pixels / 2);
  call(comm, batch, pixels);
}
