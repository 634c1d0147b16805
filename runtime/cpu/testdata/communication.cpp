// Collectives, transfers, splits and aborts, through nccl.h.
#include <nccl.h>

#include <atomic>

#include "check.h"

namespace {

using Numbers = std::vector<int64_t>;
constexpr ncclDataType_t i64 = ncclInt64;

int64_t term(int rank, size_t i) { return (rank + 1) * 1000003 + static_cast<int64_t>(i) * (rank + 2); }

int64_t total(int ranks, size_t i) {
  int64_t sum = 0;
  for (int rank = 0; rank < ranks; ++rank) sum += term(rank, i);
  return sum;
}

Numbers terms(int rank, size_t count) {
  Numbers numbers(count);
  for (size_t i = 0; i < count; ++i) numbers[i] = term(rank, i);
  return numbers;
}

void collectives(ncclComm_t comm, int rank, int ranks, size_t n, bool in_place) {
  std::snprintf(context, sizeof context, "rank %d of %d, count %zu, in place %d", rank, ranks, n, in_place);
  const int root = ranks / 2;
  Numbers send, other(n * ranks);
  const auto fresh = [&](size_t offset) {
    send = terms(rank, n * ranks);
    return in_place ? send.data() + offset : other.data();
  };

  int64_t* out = fresh(0);
  OK(ncclAllReduce(send.data(), out, n, i64, ncclSum, comm, nullptr));
  for (size_t i = 0; i < n; ++i) CHECK(out[i] == total(ranks, i));

  out = fresh(rank * n);
  OK(ncclReduceScatter(send.data(), out, n, i64, ncclAvg, comm, nullptr));
  for (size_t i = 0; i < n; ++i) CHECK(out[i] == total(ranks, rank * n + i) / ranks);

  out = fresh(0);
  OK(ncclAllGather(send.data() + rank * n, out, n, i64, comm, nullptr));
  for (size_t i = 0; i < n * ranks; ++i) CHECK(out[i] == term(i / n, i));

  out = fresh(0);
  OK(ncclReduce(send.data(), rank == root ? out : nullptr, n, i64, ncclSum, root, comm, nullptr));
  for (size_t i = 0; i < n; ++i) CHECK(rank == root ? out[i] == total(ranks, i) : send[i] == term(rank, i));

  out = fresh(0);
  OK(ncclBroadcast(rank == root ? send.data() : nullptr, out, n, i64, root, comm, nullptr));
  for (size_t i = 0; i < n; ++i) CHECK(out[i] == term(root, i));
}

// Three messages per pair, one of them empty, with a collective among them. Odd ranks receive first.
void exchange(ncclComm_t comm, int rank, int ranks) {
  const Numbers send = terms(rank, 3 * ranks);
  Numbers got(3 * ranks);
  int64_t sum = term(rank, 0);
  OK(ncclGroupStart());
  for (int half = 0; half < 2; ++half) {
    for (int peer = 0; peer < ranks; ++peer) {
      for (const int count : {1, 0, 2}) {
        const int at = 3 * peer + count / 2;
        OK(half == rank % 2 ? ncclSend(&send[at], count, i64, peer, comm, nullptr)
                            : ncclRecv(&got[at], count, i64, peer, comm, nullptr));
      }
    }
    if (half == rank % 2) OK(ncclAllReduce(&sum, &sum, 1, i64, ncclSum, comm, nullptr));
  }
  OK(ncclGroupEnd());
  CHECK(sum == total(ranks, 0));
  for (int i = 0; i < 3 * ranks; ++i) CHECK(got[i] == term(i / 3, 3 * rank + i % 3));
}

void split(ncclComm_t comm, int rank) {
  ncclComm_t part;
  OK(ncclCommSplit(comm, rank == 4 ? NCCL_SPLIT_NOCOLOR : rank % 2, -rank, &part, nullptr));
  CHECK((part == nullptr) == (rank == 4));
  if (!part) return;
  int64_t mine = rank, members[2];
  OK(ncclAllGather(&mine, members, 1, i64, part, nullptr));
  CHECK(members[0] == 2 + rank % 2 && members[1] == rank % 2);
  OK(ncclCommDestroy(part));
}

void mistakes(ncclComm_t comm, int rank) {
  int64_t x[4] = {1, 1, 1, 1};
  CHECK(ncclAllReduce(x, x, 1 + rank, i64, ncclSum, comm, nullptr) == ncclInvalidUsage);
  CHECK((rank ? ncclAllGather(x, x, 1, i64, comm, nullptr) : ncclAllReduce(x, x, 1, i64, ncclSum, comm, nullptr)) ==
        ncclInvalidUsage);
  CHECK((rank ? ncclSend(x, 1, i64, 0, comm, nullptr) : ncclRecv(x, 2, i64, 1, comm, nullptr)) == ncclInvalidUsage);
  CHECK(ncclSend(x, 1, i64, rank, comm, nullptr) == ncclInvalidUsage);
  CHECK(ncclRecv(x, 1, i64, rank, comm, nullptr) == ncclInvalidUsage);
  CHECK(ncclSend(x, 1, i64, 2, comm, nullptr) == ncclInvalidArgument);
  CHECK(ncclAllReduce(nullptr, x, 1, i64, ncclSum, comm, nullptr) == ncclInvalidArgument);
  CHECK(ncclGroupEnd() == ncclInvalidUsage);
  exchange(comm, rank, 2);
  // Rank 1 now leaves, which must not leave rank 0 waiting.
  if (rank == 0) CHECK(ncclRecv(x, 1, i64, 1, comm, nullptr) == ncclRemoteError);
}

// Each buffer is freed as soon as its call returns, so a sanitizer sees any peer that is late.
void abort_during_work(int ranks, int calls_before) {
  std::atomic<ncclComm_t> victim{nullptr};
  std::atomic<int> calls{0};
  std::thread watchdog([&] {
    while (!victim || calls < calls_before) std::this_thread::yield();
    OK(ncclCommAbort(victim));
  });
  on_ranks(ranks, [&](ncclComm_t comm, int rank) {
    if (rank == 0) victim = comm;
    ncclResult_t result = ncclSuccess;
    for (int i = 0; result == ncclSuccess; ++i, ++calls) {
      Numbers a(3000), b(3000);
      if (i % 3 == 0) {
        result = ncclAllReduce(a.data(), b.data(), a.size(), i64, ncclSum, comm, nullptr);
      } else if (i % 3 == 1) {
        OK(ncclGroupStart());
        ncclSend(a.data(), a.size(), i64, (rank + 1) % ranks, comm, nullptr);
        ncclRecv(b.data(), b.size(), i64, (rank + ranks - 1) % ranks, comm, nullptr);
        result = ncclGroupEnd();
      } else {
        ncclComm_t part = nullptr;
        result = ncclCommSplit(comm, 0, 0, &part, nullptr);
        OK(ncclCommDestroy(part));
      }
    }
    CHECK(result == ncclRemoteError);
    int64_t x = 0;
    CHECK(ncclAllReduce(&x, &x, 1, i64, ncclSum, comm, nullptr) == ncclRemoteError);
    OK(ncclCommGetAsyncError(comm, &result));
    CHECK(result == ncclRemoteError);
  });
  watchdog.join();
}

// Rank 0 never joins, and aborts instead.
void abort_while_blocked(ncclComm_t comm, int rank) {
  int64_t x = 0;
  ncclComm_t part;
  if (rank == 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  if (rank == 0) OK(ncclCommAbort(comm));
  if (rank == 1) CHECK(ncclCommSplit(comm, 0, 0, &part, nullptr) == ncclRemoteError);
  if (rank == 2) CHECK(ncclSend(&x, 1, i64, 0, comm, nullptr) == ncclRemoteError);
  if (rank == 3) CHECK(ncclRecv(&x, 1, i64, 0, comm, nullptr) == ncclRemoteError);
}

void one_thread_drives_two_ranks() {
  ncclComm_t comms[2];
  int64_t x[2] = {3, 4};
  OK(ncclCommInitAll(comms, 2, nullptr));
  OK(ncclGroupStart());
  for (int r = 0; r < 2; ++r) OK(ncclAllReduce(x + r, x + r, 1, i64, ncclProd, comms[r], nullptr));
  OK(ncclGroupEnd());
  CHECK(x[0] == 12 && x[1] == 12);
  for (ncclComm_t comm : comms) OK(ncclCommDestroy(comm));
}

}  // namespace

int main() {
  std::vector<std::thread> worlds;
  for (const int ranks : {1, 2, 3, 8}) {
    worlds.emplace_back(on_ranks, ranks, [ranks](ncclComm_t comm, int rank) {
      for (const size_t count : {0, 1, 37, 7001}) {
        for (const bool in_place : {false, true}) collectives(comm, rank, ranks, count, in_place);
      }
      for (int i = 0; i < 20; ++i) exchange(comm, rank, ranks);
    });
  }
  for (std::thread& world : worlds) world.join();
  on_ranks(64, [](ncclComm_t comm, int rank) {
    collectives(comm, rank, 64, 5, true);
    exchange(comm, rank, 64);
  });
  on_ranks(5, split);
  on_ranks(2, mistakes);
  on_ranks(4, abort_while_blocked);
  for (int i = 0; i < 40; ++i) abort_during_work(2 + i % 3, i);
  one_thread_drives_two_ranks();
  CHECK(live(CCLGEN_CPU_COMMUNICATORS) == 0 && live(CCLGEN_CPU_SPLITS) == 0);
}
