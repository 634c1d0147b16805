//go:build ignore

// MPI's collectives and communicators. In each collective every rank sends every other one message, which may
// be empty, so that all of them see a call that does not match.
#include <algorithm>
#include <functional>
#include <type_traits>

#include "checker.h"
#include "delivery.h"
#include "messages.h"

namespace cclgen_judge {
namespace {

// What a rank sends to one peer, or receives from it.
struct Part {
  const void* data = nullptr;
  int count = 0;
  MPI_Datatype type = MPI_BYTE;
};

using Parts = std::function<Part(int peer)>;

Parts same(Part part) {
  return [=](int) { return part; };
}

Parts only(int root, Part part) {
  return [=](int peer) { return peer == root ? part : Part{}; };
}

// Each peer's block of a buffer. With no counts, each has count elements.
Parts blocks(const Context& context, const void* buffer, int count, const int* counts, const int* starts,
             MPI_Datatype type) {
  return [=, &context](int peer) -> Part {
    const int64_t start = counts != nullptr ? starts[peer] : int64_t{peer} * count;
    const int64_t offset = start * static_cast<int64_t>(context.bytes(1, type));
    return {static_cast<const char*>(buffer) + offset, counts != nullptr ? counts[peer] : count, type};
  };
}

// The text of a collective's call holds all that its ranks must agree on.
int exchange(const Context& context, const Parts& sent, const Parts& received) {
  const int size = context.comm.size();
  for (int peer = 0; peer < size; ++peer) {
    const Part part = sent(peer);
    deliver(context.pack(part.data, part.count, part.type, collective_tag), rank_at(context.comm.members[peer]));
  }
  for (int peer = 0; peer < size; ++peer) {
    const Part part = received(peer);
    const Request request = context.await(
        context.post(const_cast<void*>(part.data), part.count, part.type, peer, collective_tag));
    const Message& message = request.message;
    if (message.call.what != context.call.what)
      context.mismatch("ranks make different MPI collectives", context.call, message);
    if (message.bytes.size() != context.bytes(part.count, part.type)) {
      context.mismatch("ranks disagree on a count: " + std::to_string(message.bytes.size()) +
                           " bytes are sent where " + describe(part.count, part.type) + " are expected",
                       context.call, message);
    }
    context.unpack(request);
  }
  return MPI_SUCCESS;
}

Context rooted(const std::string& what, int root, MPI_Comm comm, MpiSite site) {
  Context context(what + " with root " + std::to_string(root), comm, site);
  context.require_member(root);
  return context;
}

int all_gather(const Context& context, Part own, const Parts& received) {
  return exchange(context, same(own.data == MPI_IN_PLACE ? received(context.comm.rank) : own), received);
}

// Without MPI_IN_PLACE, a real MPI may overwrite a block before it has sent it.
int all_to_all(const Context& context, const Parts& sent, const Parts& received) {
  for (int to = 0; to < context.comm.size(); ++to) {
    for (int from = 0; from < context.comm.size(); ++from) {
      const Part a = sent(to), b = received(from);
      context.require_apart(a.data, context.bytes(a.count, a.type), b.data, context.bytes(b.count, b.type));
    }
  }
  return exchange(context, sent, received);
}

int gather(const Context& context, Part own, const Parts& received, int root) {
  if (context.comm.rank != root) return exchange(context, only(root, own), same({}));
  return exchange(context, only(root, own.data == MPI_IN_PLACE ? received(root) : own), received);
}

int scatter(const Context& context, const Parts& sent, Part own, int root) {
  if (context.comm.rank != root) return exchange(context, same({}), only(root, own));
  if (own.data != MPI_IN_PLACE) return exchange(context, sent, only(root, own));
  return exchange(
      context, [&](int peer) { return peer == root ? Part{} : sent(peer); }, same({}));
}

template <typename T>
T combine(const Context& context, MPI_Op op, T a, T b) {
  using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;  // so that integers wrap
  if (op == MPI_SUM) return static_cast<T>(static_cast<Wide>(a) + static_cast<Wide>(b));
  if (op == MPI_PROD) return static_cast<T>(static_cast<Wide>(a) * static_cast<Wide>(b));
  if (op == MPI_MAX) return std::max(a, b);
  if (op == MPI_MIN) return std::min(a, b);
  if constexpr (std::is_integral_v<T>) {
    if (op == MPI_LAND) return a && b;
    if (op == MPI_LOR) return a || b;
    if (op == MPI_LXOR) return !a != !b;
    if (op == MPI_BAND) return a & b;
    if (op == MPI_BOR) return a | b;
    if (op == MPI_BXOR) return a ^ b;
  }
  context.refuse("the op is not one of MPI's for this datatype");
}

std::string reduction(const char* name, int count, MPI_Datatype type, MPI_Op op) {
  static const char* const ops[] = {"sum", "prod", "max",  "min", "land",
                                    "lor", "lxor", "band", "bor", "bxor"};
  const uintptr_t index = number(op) - number(MPI_SUM);
  return name + (" of " + describe(count, type)) + " by " + (index < std::size(ops) ? ops[index] : "?");
}

// Gives this rank the fold of the first ranks' terms, in order of rank. With no terms it leaves recv alone.
int reduce(const Context& context, const void* send, void* recv, int count, MPI_Datatype type, MPI_Op op,
           int terms) {
  const size_t bytes = context.bytes(count, type);
  if (send == recv && bytes > 0 && terms > 0) context.refuse("the two buffers are one; pass MPI_IN_PLACE");
  with_type(type, [&](auto zero) { combine(context, op, zero, zero); });  // also where there is nothing to fold
  std::vector<char> all(bytes * context.comm.size());
  exchange(context, same({send == MPI_IN_PLACE ? recv : send, count, type}),
           blocks(context, all.data(), count, nullptr, nullptr, type));
  Request result{0, 0, 0, recv, count, type};
  CCLGEN_IF_CHECKED(result.message.leftovers = cclgen_check_folded(all.data(), bytes, terms, context.bytes(1, type)));
  CCLGEN_IF_CHECKED(cclgen_check_received(all.data(), all.size(), nullptr));
  if (terms == 0) return MPI_SUCCESS;
  with_type(type, [&](auto zero) {
    auto* const values = reinterpret_cast<decltype(zero)*>(all.data());
    for (size_t i = count; i < static_cast<size_t>(count) * terms; ++i)
      values[i % count] = combine(context, op, values[i % count], values[i]);
  });
  all.resize(bytes);
  result.message.type = type;
  result.message.bytes = std::move(all);
  context.unpack(result);
  return MPI_SUCCESS;
}

int split(const Context& context, int color, int key, MPI_Comm* part) {
  if (color < 0 && color != MPI_UNDEFINED) context.refuse("the colour is negative");
  struct Wish {
    int color, key, member;
  };
  const Wish own{color, key, context.rank.index};
  std::vector<Wish> all(context.comm.size());
  all_gather(context, {&own, sizeof own},
             blocks(context, all.data(), sizeof own, nullptr, nullptr, MPI_BYTE));
  const uint64_t number = ++context.comm.splits;
  *part = MPI_COMM_NULL;
  if (color == MPI_UNDEFINED) return MPI_SUCCESS;
  std::stable_sort(all.begin(), all.end(), [](const Wish& a, const Wish& b) { return a.key < b.key; });
  // The parts of one split may share an id, since they share no member.
  Communicator made{
      std::hash<std::string>()(std::to_string(context.comm.id) + "/" + std::to_string(number)), {}, 0};
  for (const Wish& wish : all) {
    if (wish.member == own.member) made.rank = made.size();
    if (wish.color == color) made.members.push_back(wish.member);
  }
  *part = context.rank.new_handle<MPI_Comm>();
  context.rank.communicators[*part] = std::move(made);
  return MPI_SUCCESS;
}

}  // namespace
}  // namespace cclgen_judge

using namespace cclgen_judge;

inline namespace cclgen_mpi {

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy, MpiSite site) {
  return split({"MPI_Comm_dup", comm, site}, 0, 0, copy);
}

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* part, MpiSite site) {
  return split({"MPI_Comm_split", comm, site}, color, key, part);
}

int MPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* part, MpiSite site) {
  const Context c("MPI_Comm_split_type", comm, site);
  if (kind != MPI_COMM_TYPE_SHARED && kind != MPI_UNDEFINED) c.refuse("the type is not MPI_COMM_TYPE_SHARED");
  if (info != MPI_INFO_NULL) c.refuse("the info is not one at all");
  return split(c, kind, key, part);
}

int MPI_Barrier(MPI_Comm comm, MpiSite site) {
  return exchange({"MPI_Barrier", comm, site}, same({}), same({}));
}

int MPI_Bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm, MpiSite site) {
  const Context c = rooted("MPI_Bcast", root, comm, site);
  const Part part{buffer, count, type};
  return scatter(c, same(part), c.comm.rank == root ? Part{MPI_IN_PLACE} : part, root);
}

int MPI_Gather(const void* send, int send_count, MPI_Datatype send_type, void* recv, int recv_count,
               MPI_Datatype recv_type, int root, MPI_Comm comm, MpiSite site) {
  const Context c = rooted("MPI_Gather", root, comm, site);
  return gather(c, {send, send_count, send_type}, blocks(c, recv, recv_count, nullptr, nullptr, recv_type),
                root);
}

int MPI_Gatherv(const void* send, int send_count, MPI_Datatype send_type, void* recv, const int* recv_counts,
                const int* recv_starts, MPI_Datatype recv_type, int root, MPI_Comm comm, MpiSite site) {
  const Context c = rooted("MPI_Gatherv", root, comm, site);
  return gather(c, {send, send_count, send_type}, blocks(c, recv, 0, recv_counts, recv_starts, recv_type),
                root);
}

int MPI_Scatter(const void* send, int send_count, MPI_Datatype send_type, void* recv, int recv_count,
                MPI_Datatype recv_type, int root, MPI_Comm comm, MpiSite site) {
  const Context c = rooted("MPI_Scatter", root, comm, site);
  return scatter(c, blocks(c, send, send_count, nullptr, nullptr, send_type), {recv, recv_count, recv_type},
                 root);
}

int MPI_Scatterv(const void* send, const int* send_counts, const int* send_starts, MPI_Datatype send_type,
                 void* recv, int recv_count, MPI_Datatype recv_type, int root, MPI_Comm comm, MpiSite site) {
  const Context c = rooted("MPI_Scatterv", root, comm, site);
  return scatter(c, blocks(c, send, 0, send_counts, send_starts, send_type), {recv, recv_count, recv_type},
                 root);
}

int MPI_Allgather(const void* send, int send_count, MPI_Datatype send_type, void* recv, int recv_count,
                  MPI_Datatype recv_type, MPI_Comm comm, MpiSite site) {
  const Context c("MPI_Allgather", comm, site);
  return all_gather(c, {send, send_count, send_type},
                    blocks(c, recv, recv_count, nullptr, nullptr, recv_type));
}

int MPI_Allgatherv(const void* send, int send_count, MPI_Datatype send_type, void* recv,
                   const int* recv_counts, const int* recv_starts, MPI_Datatype recv_type, MPI_Comm comm,
                   MpiSite site) {
  const Context c("MPI_Allgatherv", comm, site);
  return all_gather(c, {send, send_count, send_type},
                    blocks(c, recv, 0, recv_counts, recv_starts, recv_type));
}

int MPI_Alltoall(const void* send, int send_count, MPI_Datatype send_type, void* recv, int recv_count,
                 MPI_Datatype recv_type, MPI_Comm comm, MpiSite site) {
  const Context c("MPI_Alltoall", comm, site);
  const Parts received = blocks(c, recv, recv_count, nullptr, nullptr, recv_type);
  if (send == MPI_IN_PLACE) return exchange(c, received, received);
  return all_to_all(c, blocks(c, send, send_count, nullptr, nullptr, send_type), received);
}

int MPI_Alltoallv(const void* send, const int* send_counts, const int* send_starts, MPI_Datatype send_type,
                  void* recv, const int* recv_counts, const int* recv_starts, MPI_Datatype recv_type,
                  MPI_Comm comm, MpiSite site) {
  const Context c("MPI_Alltoallv", comm, site);
  const Parts received = blocks(c, recv, 0, recv_counts, recv_starts, recv_type);
  if (send == MPI_IN_PLACE) return exchange(c, received, received);
  return all_to_all(c, blocks(c, send, 0, send_counts, send_starts, send_type), received);
}

int MPI_Reduce(const void* send, void* recv, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm,
               MpiSite site) {
  const Context c = rooted(reduction("MPI_Reduce", count, type, op), root, comm, site);
  if (send == MPI_IN_PLACE && c.comm.rank != root) c.refuse("only the root may pass MPI_IN_PLACE");
  return reduce(c, send, recv, count, type, op, c.comm.rank == root ? c.comm.size() : 0);
}

int MPI_Allreduce(const void* send, void* recv, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                  MpiSite site) {
  const Context c(reduction("MPI_Allreduce", count, type, op), comm, site);
  return reduce(c, send, recv, count, type, op, c.comm.size());
}

int MPI_Scan(const void* send, void* recv, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
             MpiSite site) {
  const Context c(reduction("MPI_Scan", count, type, op), comm, site);
  return reduce(c, send, recv, count, type, op, c.comm.rank + 1);
}

int MPI_Exscan(const void* send, void* recv, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
               MpiSite site) {
  const Context c(reduction("MPI_Exscan", count, type, op), comm, site);
  return reduce(c, send, recv, count, type, op, c.comm.rank);
}

}  // namespace cclgen_mpi
