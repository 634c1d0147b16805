// One rank's end of a communicator whose other ranks are in other processes.
//
// Each end picks a lane, a range of tags that no other end in its process has, and its peers send to it
// there. So communicators need no lock or order between them, and a lane is free again once its end is.
#pragma once

#include <deque>

#include "../wire.h"
#include "world.h"

namespace cclgen_device {

// What a rank tells its partners of a call, so that they can see whether theirs is the same.
struct Notice {
  Call call;  // without its pointers
  SplitRequest split;
  int lane;  // for the communicator that a split makes, or -1 if none is free
};

class Remote {
 public:
  struct Member {
    int process;  // its rank on the wire
    int lane;
  };

  Remote(Wire& wire, std::vector<Member> members, int rank);
  ~Remote();

  // Each blocks, and returns one of CCLGEN_CPU_CCL_SUCCESS and its siblings. Throws std::bad_alloc.
  static int join(Wire& wire, uint64_t id, int ranks, int rank, cclgen_cpu_comm** comm);
  int run_collective(const Call& call);

  // A transfer with another rank advances by itself once it is posted.
  void post_transfer(const Call& call);
  int finish_transfers();

  Wire& wire;
  const int rank, ranks;

 private:
  // The tags of a lane. The data of transfers is spread over the rest.
  enum Tag { collective_tag, send_tag, recv_tag, first_data_tag, lane_tags = 16 };
  static constexpr int lanes = CCLGEN_WIRE_TAGS / lane_tags;

  struct Transfer {
    uint64_t bytes, their_bytes;
    Wire::Request told, heard, data;
  };

  Wire::Request send(int peer, int tag, const void* data, size_t bytes);
  Wire::Request recv(int peer, int tag, void* data, size_t bytes);

  // Gives each peer the span that give(peer) returns, and fills the one that take(peer) does.
  template <class Give, class Take>
  bool exchange(Give give, Take take);
  int agree(const Notice& own);
  int split(const Call& call, bool is_init);
  bool reduce(const Call& call, size_t bytes);

  const std::vector<Member> members_;
  std::vector<Notice> notices_;  // by rank
  std::vector<Wire::Request> requests_;
  std::vector<char> staging_;
  std::deque<Transfer> transfers_;  // the first posted_ are under way
  size_t posted_ = 0;
};

inline bool has_failed(const cclgen_cpu_comm& comm) {
  return comm.world->aborted || (comm.remote && comm.remote->wire.down());
}

// Makes the handle of a new end. Throws std::bad_alloc.
cclgen_cpu_comm* adopt(std::unique_ptr<Remote> remote, bool from_split);

}  // namespace cclgen_device
