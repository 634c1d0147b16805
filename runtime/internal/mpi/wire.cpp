// A cclgen_wire on a communicator of its own. It polls, because MPI's waits spin and cannot be ended.
#include <sched.h>
#include <stdio.h>
#include <time.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "calls.h"

struct cclgen_wire_request {
  int peer;
  std::vector<cclgen_mpi_handle> pieces;
};

namespace {

constexpr int64_t spin_ns = 100'000, longest_sleep_ns = 4'000'000;
constexpr int64_t busy_poll_ns = 30'000;  // a poll that costs this much has moved data

int64_t now(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * int64_t{1'000'000'000} + time.tv_nsec;
}

struct Wire {
  cclgen_wire table;
  cclgen_mpi_handle comm;
  std::mutex posting, failing;
  std::atomic<bool> failed{false};
  std::atomic<int> unfinished{0}, waiting{0};
  char cause[CCLGEN_MPI_TEXT + 64] = "";

  int fail(const char* text) {
    std::lock_guard<std::mutex> lock(failing);
    if (!failed) snprintf(cause, sizeof cause, "%s", text);
    failed = true;
    return 1;
  }

  int fail(int peer, int code) {
    char reason[CCLGEN_MPI_TEXT], text[sizeof cause];
    cclgen_mpi_error(code, reason);
    snprintf(text, sizeof text, "an MPI transfer with rank %d failed: %s", peer, reason);
    return fail(text);
  }

  template <class Call, class Byte>
  int post(Call call, int peer, int tag, Byte* data, size_t bytes, cclgen_wire_request** request) {
    if (failed) return 1;
    cclgen_wire_request posted{peer, {}};
    std::lock_guard<std::mutex> lock(posting);  // keeps a message's pieces together
    unfinished++;
    do {
      size_t piece = bytes < CCLGEN_MPI_PIECE ? bytes : size_t{CCLGEN_MPI_PIECE};
      if (int code = call(comm, peer, tag, data, piece, &posted.pieces.emplace_back()))
        return fail(peer, code);
      data += piece;
      bytes -= piece;
    } while (bytes > 0);
    *request = new cclgen_wire_request(std::move(posted));
    return 0;
  }

  // A long message may need a poll at both ends for each fragment, so sleep only while nothing moves.
  int finish(int peer, cclgen_mpi_handle* piece) {
    for (int64_t quiet_since = now(CLOCK_MONOTONIC), quiet = 0; !failed; cclgen_mpi_pause(quiet)) {
      bool timed = quiet > spin_ns / 2;
      int64_t before = timed ? now(CLOCK_THREAD_CPUTIME_ID) : 0;
      int done = 0;
      if (int code = cclgen_mpi_test(piece, &done)) return fail(peer, code);
      if (done) return 0;
      if (timed && now(CLOCK_THREAD_CPUTIME_ID) - before > busy_poll_ns) quiet_since = now(CLOCK_MONOTONIC);
      quiet = now(CLOCK_MONOTONIC) - quiet_since;
    }
    return 1;
  }

  int wait(cclgen_wire_request* request) {
    waiting++;
    int result = 0;
    for (auto& piece : request->pieces) result = result || finish(request->peer, &piece);
    delete request;
    if (!result) unfinished--;
    waiting--;
    return result;
  }
};

Wire& of(void* self) { return *static_cast<Wire*>(self); }

}  // namespace

void cclgen_mpi_pause(int64_t quiet_ns) {
  if (quiet_ns < spin_ns) {
    sched_yield();
    return;
  }
  // Sleeping for a share of the time so far bounds the delay by that share.
  timespec nap{0, quiet_ns / 8 < longest_sleep_ns ? quiet_ns / 8 : longest_sleep_ns};
  nanosleep(&nap, nullptr);
}

cclgen_wire* cclgen_mpi_new_wire(cclgen_mpi_handle comm, int rank, int ranks) {
  Wire* wire = new Wire;
  wire->comm = comm;
  cclgen_wire& table = wire->table;
  table.self = wire;
  table.rank = rank;
  table.ranks = ranks;
  table.send = [](void* self, int peer, int tag, const void* data, size_t bytes,
                  cclgen_wire_request** request) {
    return of(self).post(cclgen_mpi_send, peer, tag, static_cast<const char*>(data), bytes, request);
  };
  table.recv = [](void* self, int peer, int tag, void* data, size_t bytes, cclgen_wire_request** request) {
    return of(self).post(cclgen_mpi_recv, peer, tag, static_cast<char*>(data), bytes, request);
  };
  table.wait = [](void* self, cclgen_wire_request* request) { return of(self).wait(request); };
  table.abort = [](void* self) { of(self).fail("the transfers were aborted"); };
  table.cause = [](void* self) -> const char* { return of(self).failed ? of(self).cause : ""; };
  return &table;
}

void cclgen_mpi_abort_wire(cclgen_wire* wire) { wire->abort(wire->self); }

int cclgen_mpi_delete_wire(cclgen_wire* table) {
  Wire* wire = &of(table->self);
  // A failed wire stays, since a thread that it woke may yet ask for the cause.
  if (wire->failed || wire->unfinished > 0) {
    cclgen_mpi_abort_wire(table);
    for (int tries = 0; wire->waiting > 0 && tries < 250; tries++) cclgen_mpi_pause(INT64_MAX);
    return 1;
  }
  delete wire;
  return 0;
}
