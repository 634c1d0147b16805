//go:build ignore

// A cclgen_wire on a communicator of its own. It polls, because MPI's waits spin and cannot be ended.
#include <sched.h>
#include <stdio.h>
#include <time.h>

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <set>

#include "calls.h"

struct cclgen_wire_request {
  int peer;
  bool sending;
  std::deque<cclgen_mpi_handle> pieces;  // those that are not done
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
  std::atomic<int> waiting{0};
  std::set<cclgen_wire_request*> unfinished;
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

  int post(bool sending, int peer, int tag, char* data, size_t bytes, cclgen_wire_request** result) {
    std::lock_guard<std::mutex> lock(posting);  // keeps a message's pieces together
    if (failed) return 1;
    auto* request = new cclgen_wire_request{peer, sending, {}};
    unfinished.insert(request);
    do {
      size_t piece = bytes < CCLGEN_MPI_PIECE ? bytes : size_t{CCLGEN_MPI_PIECE};
      cclgen_mpi_handle posted = 0;
      int code = sending ? cclgen_mpi_send(comm, peer, tag, data, piece, &posted)
                         : cclgen_mpi_recv(comm, peer, tag, data, piece, &posted);
      if (code) return fail(peer, code);
      request->pieces.push_back(posted);
      data += piece;
      bytes -= piece;
    } while (bytes > 0);
    *result = request;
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
    auto& pieces = request->pieces;
    while (!pieces.empty() && finish(request->peer, &pieces.front()) == 0) pieces.pop_front();
    bool done = pieces.empty();
    if (done) {
      std::lock_guard<std::mutex> lock(posting);
      unfinished.erase(request);
      delete request;
    }
    waiting--;
    return !done;
  }

  // Sends cannot be cancelled, so each rank takes in what comes until all have seen their own through.
  bool settle() {
    std::deque<cclgen_mpi_handle> pending;
    for (auto* request : unfinished) {
      for (auto& piece : request->pieces) {
        if (!request->sending) cclgen_mpi_cancel(&piece);
        pending.push_back(piece);
      }
    }
    std::deque<std::unique_ptr<char[]>> discarded;
    bool in_barrier = false;
    for (int64_t start = now(CLOCK_MONOTONIC);;) {
      int found = 0, peer, tag, bytes, done = 0;
      cclgen_mpi_handle posted = 0;
      if (cclgen_mpi_probe(comm, &found, &peer, &tag, &bytes) == 0 && found) {
        char* data = discarded.emplace_back(new char[bytes]).get();
        if (cclgen_mpi_recv(comm, peer, tag, data, bytes, &posted)) return true;
        pending.push_back(posted);
      } else if (pending.empty()) {
        if (in_barrier) return !unfinished.empty() || !discarded.empty();
        if (cclgen_mpi_barrier(comm, &posted)) return true;
        pending.push_back(posted);
        in_barrier = true;
      } else if (cclgen_mpi_test(&pending.front(), &done) || done) {
        pending.pop_front();
      } else {
        cclgen_mpi_pause(now(CLOCK_MONOTONIC) - start);
      }
    }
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
    return of(self).post(true, peer, tag, static_cast<char*>(const_cast<void*>(data)), bytes, request);
  };
  table.recv = [](void* self, int peer, int tag, void* data, size_t bytes, cclgen_wire_request** request) {
    return of(self).post(false, peer, tag, static_cast<char*>(data), bytes, request);
  };
  table.wait = [](void* self, cclgen_wire_request* request) { return of(self).wait(request); };
  table.abort = [](void* self) { of(self).fail("the transfers were aborted"); };
  table.cause = [](void* self) -> const char* { return of(self).failed ? of(self).cause : ""; };
  return &table;
}

void cclgen_mpi_abort_wire(cclgen_wire* wire) { wire->abort(wire->self); }

void cclgen_mpi_stop_wire(cclgen_wire* wire) {
  cclgen_mpi_abort_wire(wire);
  for (int tries = 0; of(wire->self).waiting > 0 && tries < 250; tries++) cclgen_mpi_pause(INT64_MAX);
}

int cclgen_mpi_settle_wire(cclgen_wire* table) {
  Wire* wire = &of(table->self);
  while (wire->waiting > 0) cclgen_mpi_pause(INT64_MAX);
  bool had_leftovers = wire->settle();
  if (!had_leftovers) delete wire;  // else a thread that the failure woke may yet ask for the cause
  return had_leftovers;
}
