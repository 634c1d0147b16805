// What the adapter and the MPI stand-in share: the ranks, and the ways out of a kernel's call.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernel_abi.h"
#include "mpi.h"

namespace cclgen_judge {

inline uintptr_t number(const void* handle) { return reinterpret_cast<uintptr_t>(handle); }

// One MPI call, for messages.
struct Call {
  std::string what;
  MpiSite site;
};

struct Message {
  uint64_t communicator;
  int source, tag;  // source counts within the communicator
  MPI_Datatype type;
  std::vector<char> bytes;
  Call call;
  int world_rank;
  MPI_Request request;  // the sender's, which the match finishes; null within a collective
  std::shared_ptr<const void> leftovers = nullptr;  // for the checked device
};

struct Communicator {
  uint64_t id;               // the same on every member
  std::vector<int> members;  // their ranks in the world
  int rank;
  uint64_t splits = 0;

  int size() const { return static_cast<int>(members.size()); }
};

// A receive or a send. Each is finished once it has been matched, as MPI allows at any size.
struct Request {
  uint64_t communicator = 0;
  int source = MPI_PROC_NULL, tag = MPI_ANY_TAG;
  void* buffer = nullptr;
  int count = 0;
  MPI_Datatype type = MPI_BYTE;
  Call call{};
  bool finished = false;
  Message message{};  // what was received; of a send, only what its buffer held
  bool sends = false;
  std::vector<int> partners{};  // the ranks of the world that could match it
  uint64_t made_after = 0;      // so many calls of the kernel
};

struct Mailbox {
  std::map<MPI_Request, Request> requests;  // in order of posting
  std::list<Message> inbox;                 // what no receive has matched yet
  const Request* awaited = nullptr;
  uint64_t calls_returned = 0;
  std::condition_variable changed;
  std::atomic<uint64_t> changes{0};
};

struct Rank {
  int index = 0;
  const cclgen_world* world = nullptr;
  std::string object;
  uintptr_t base = 0;
  std::vector<int64_t> sizes;
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
  bool timed = false;
  void (*entry)(void* const* tensors, const int64_t* sizes, const double* params, MPI_Fint comm, void* workspace,
                int64_t workspace_bytes) = nullptr;

  std::map<MPI_Comm, Communicator> communicators;
  uintptr_t last_handle = number(MPI_COMM_SELF);
  Mailbox mailbox;

  template <typename Handle>
  Handle new_handle() {
    return reinterpret_cast<Handle>(++last_handle);
  }

  bool interrupted() const { return world != nullptr && world->interrupted(world->owner) != 0; }
};

Rank& rank_at(int index);
// Null on a thread that the kernel or the device has started.
Rank* this_rank();

// escape.cpp

// Runs a kernel's code. Returns false if that has left through one of the functions below, or crashed.
bool guarded(void (*body)(void*), void* argument);
void catch_crashes();

// These end the kernel's call, and run no destructor on the way: hold no lock.
[[noreturn]] void fail(const std::string& message);
[[noreturn]] void hang(const std::string& message);
[[noreturn]] void unsupported(const std::string& message);
[[noreturn]] void give_up();  // the run has failed elsewhere

std::string place_of(const MpiSite& site);

}  // namespace cclgen_judge
