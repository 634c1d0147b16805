// Checks what each MPI call gives, at any number of ranks.
#define EXPECT(test) \
  if (!(test)) fprintf(stderr, "not so: %s\n", #test), MPI_Abort(MPI_COMM_WORLD, 1)

static void try_reductions(MPI_Comm comm, int rank, int size) {
  const int64_t own[2] = {rank + 1, -rank};
  int64_t got[2] = {7, 7};
  MPI_Exscan(own, got, 2, MPI_INT64_T, MPI_SUM, comm);
  EXPECT(rank == 0 || got[0] == rank * (rank + 1) / 2);
  MPI_Scan(own, got, 2, MPI_LONG_LONG, MPI_MIN, comm);
  EXPECT(got[0] == 1 && got[1] == -rank);
  MPI_Reduce(own, rank == size - 1 ? got : nullptr, 2, MPI_INT64_T, MPI_MAX, size - 1, comm);
  EXPECT(rank != size - 1 || (got[0] == size && got[1] == 0));
  double half = 0.5;
  MPI_Allreduce(MPI_IN_PLACE, &half, 1, MPI_DOUBLE, MPI_SUM, comm);
  EXPECT(half == size / 2.0);
}

static void try_movements(MPI_Comm comm, int rank, int size) {
  std::vector<int> all(size, -1), ones(size, 1), reversed(size), got(size);
  all[rank] = 10 * rank;
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all.data(), 1, MPI_INT, comm);
  for (int i = 0; i < size; i++) {
    EXPECT(all[i] == 10 * i);
    reversed[i] = size - 1 - i;
    all[i] += rank;
  }
  MPI_Allgatherv(&rank, 1, MPI_INT, got.data(), ones.data(), reversed.data(), MPI_INT, comm);
  EXPECT(got == reversed);
  MPI_Alltoall(all.data(), 1, MPI_INT, got.data(), 1, MPI_INT, comm);
  EXPECT(got[size - 1] == 10 * rank + size - 1);
  MPI_Alltoallv(all.data(), ones.data(), reversed.data(), MPI_INT, got.data(), ones.data(), reversed.data(), MPI_INT,
                comm);
  EXPECT(got[0] == 10 * reversed[rank] + size - 1);
  int one = -1;
  MPI_Scatter(reversed.data(), 1, MPI_INT, &one, 1, MPI_INT, size - 1, comm);
  EXPECT(one == reversed[rank]);
  MPI_Gather(&one, 1, MPI_INT, got.data(), 1, MPI_INT, 0, comm);
  EXPECT(rank != 0 || got == reversed);
}

static void try_transfers(MPI_Comm comm, int rank, int size) {
  const int next = (rank + 1) % size, previous = (rank + size - 1) % size, negated = -rank;
  int got[2] = {}, count = 0;
  MPI_Status status;
  MPI_Sendrecv(&rank, 1, MPI_INT, next, 5, got, 2, MPI_INT, MPI_ANY_SOURCE, 5, comm, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  EXPECT(got[0] == previous && status.MPI_SOURCE == previous && count == 1);
  MPI_Request requests[3];
  MPI_Irecv(got, 1, MPI_INT, previous, 2, comm, requests);
  MPI_Irecv(got + 1, 1, MPI_INT, previous, MPI_ANY_TAG, comm, requests + 1);
  MPI_Isend(&rank, 1, MPI_INT, next, 1, comm, requests + 2);
  MPI_Send(&negated, 1, MPI_INT, next, 2, comm);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  EXPECT(got[0] == -previous && got[1] == previous);
}

static void try_every_call(MPI_Comm world, int world_rank, int world_size) {
  MPI_Comm comms[3];
  MPI_Comm_dup(world, comms);
  MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, comms + 1);
  MPI_Comm_split(world, world_rank % 2, -world_rank, comms + 2);
  for (MPI_Comm& comm : comms) {
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    EXPECT(rank == (&comm == comms + 2 ? (world_size - 1 - world_rank) / 2 : world_rank));
    try_reductions(comm, rank, size);
    try_movements(comm, rank, size);
    try_transfers(comm, rank, size);
    MPI_Comm_free(&comm);
  }
}
