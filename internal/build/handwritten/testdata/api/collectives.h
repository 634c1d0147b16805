#include <thread>

constexpr int ranks = 3;

// Each rank gets 32 integers, 100 * rank + i, and a second buffer of that size.
void on_each_rank(void (*body)(int rank, ncclComm_t comm, int* in, int* out)) {
  ncclUniqueId id;
  OK(ncclGetUniqueId(&id));
  std::thread threads[ranks];
  for (int rank = 0; rank < ranks; ++rank) {
    threads[rank] = std::thread([=] {
      OK(V(SetDevice)(rank));
      ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
      config.blocking = 1;
      ncclComm_t comm;
      int* in;
      OK(V(MallocHost)(&in, 64 * sizeof(int)));
      for (int i = 0; i < 32; ++i) in[i] = 100 * rank + i;
      // After a finding on the checked device, any call may fail.
      if (ncclCommInitRankConfig(&comm, ranks, id, rank, &config) != ncclSuccess) return;
      body(rank, comm, in, in + 32);
      (void)V(DeviceSynchronize)();
      (void)ncclCommFinalize(comm);
      (void)ncclCommDestroy(comm);
      (void)V(FreeHost)(in);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

#define FINISH(call) (OK(call), OK(V(DeviceSynchronize)()))

void collectives(int rank, ncclComm_t comm, int* in, int* out) {
  int value;
  OK(ncclGetVersion(&value));
  CHECK(value == NCCL_VERSION(NCCL_MAJOR, NCCL_MINOR, NCCL_PATCH));
  OK(ncclCommCuDevice(comm, &value));
  CHECK(value == rank);

  FINISH(EITHER(ncclAlltoAll, ncclAllToAll)(in, out, 2, ncclInt, comm, 0));
  for (int i = 0; i < 2 * ranks; ++i) CHECK(out[i] == 100 * (i / 2) + 2 * rank + i % 2);
  FINISH(ncclScatter(in, out, 2, ncclInt, 1, comm, 0));
  CHECK(out[0] == 100 + 2 * rank && out[1] == 101 + 2 * rank);
#ifdef HIP
  // Each rank sends as many elements as the receiver's rank, so rank 0 gets none.
  const size_t own = rank, sends[] = {0, 1, 2}, from[] = {0, 4, 8}, recvs[] = {own, own, own},
               to[] = {6, 3, 0};
  FINISH(ncclAllToAllv(in, sends, from, out, recvs, to, ncclInt, comm, 0));
  for (int peer = 0; peer < ranks; ++peer) {
    for (int i = 0; i < rank; ++i) CHECK(out[to[peer] + i] == 100 * peer + 4 * rank + i);
  }
#endif
  FINISH(ncclGather(in + 2 * rank, rank == 2 ? in : nullptr, 2, ncclInt, 2, comm, 0));
  FINISH(ncclBcast(in, 2 * ranks, ncclInt, 2, comm, 0));
  for (int i = 0; i < 2 * ranks; ++i) CHECK(in[i] == 100 * (i / 2) + i);
}

void all_to_all_in_place(int, ncclComm_t comm, int* in, int*) {
  CHECK(EITHER(ncclAlltoAll, ncclAllToAll)(in, in, 2, ncclInt, comm, 0) != ncclSuccess);
}

void all_to_all_of_unequal_counts(int rank, ncclComm_t comm, int* in, int* out) {
  (void)EITHER(ncclAlltoAll, ncclAllToAll)(in, out, rank == 1 ? 3 : 2, ncclInt, comm, 0);
}
