//go:build ignore

// What every MPI call checks, and the point-to-point calls.
#include "messages.h"

#include <cstring>

#include "checker.h"
#include "delivery.h"

namespace cclgen_judge {
namespace {

Rank& calling_rank(const Call& call) {
  if (Rank* const rank = this_rank()) return *rank;
  unsupported(call.what + " at " + place_of(call.site) + " is called on a thread of the kernel's own");
}

Communicator& find_communicator(const Context& context, MPI_Comm handle) {
  const auto found = context.rank.communicators.find(handle);
  if (found == context.rank.communicators.end())
    context.refuse("the communicator is null, freed or not one at all");
  return found->second;
}

void check_buffer(const Context& context, const void* buffer, size_t bytes, [[maybe_unused]] bool write) {
  if (bytes == 0) return;
  if (buffer == nullptr || buffer == MPI_IN_PLACE)
    context.refuse("a buffer is null, or MPI_IN_PLACE where it cannot be");
  CCLGEN_IF_CHECKED(
      cclgen_check_host_range(checker::place(context.rank.index, context.call), buffer, bytes, write));
  if (checker::has_finding()) give_up();
}

std::string transfer(const char* name, int count, MPI_Datatype type, const char* way, int peer) {
  return name + (" of " + describe(count, type)) + way +
         (peer == MPI_ANY_SOURCE ? "any rank" : "rank " + std::to_string(peer));
}

MPI_Request send_tagged(const Context& context, const void* send, int count, MPI_Datatype type, int to, int tag) {
  if (tag < 0) context.refuse("the tag is negative");
  if (to == MPI_PROC_NULL) return context.post(nullptr, 0, type, to, tag);
  context.require_member(to);
  Request request{context.comm.id, to, tag, const_cast<void*>(send), count, type, context.call};
  request.call.what += ", which may wait for its receive";
  request.message = context.pack(send, count, type, tag);
  request.sends = true;
  request.partners = {context.comm.members[to]};
  Message message = request.message;
  const MPI_Request handle = message.request = enrol(context.rank, std::move(request));
  deliver(std::move(message), rank_at(context.comm.members[to]));
  return handle;
}

MPI_Request post_tagged(const Context& context, void* recv, int count, MPI_Datatype type, int from, int tag) {
  if (tag < MPI_ANY_TAG) context.refuse("the tag is negative");
  return context.post(recv, count, type, from, tag);
}

int finish(const Context& context, MPI_Request handle, MPI_Status* status) {
  const Request request = context.await(handle);
  const Message& message = request.message;
  if (request.sends) {  // a real MPI may have read the buffer only now
    check_buffer(context, request.buffer, message.bytes.size(), false);
    if (!message.bytes.empty() && std::memcmp(request.buffer, message.bytes.data(), message.bytes.size()) != 0)
      context.refuse("the buffer of the send at " + place_of(request.call.site) + " was changed before this wait");
    return MPI_SUCCESS;
  }
  if (message.bytes.size() > context.bytes(request.count, request.type))
    context.mismatch("an MPI message is longer than its receive", request.call, message);
  context.unpack(request);
  if (status != MPI_STATUS_IGNORE) *status = {message.source, message.tag, MPI_SUCCESS, message.bytes.size()};
  return MPI_SUCCESS;
}

}  // namespace

std::string describe(int count, MPI_Datatype type) {
  static const char* const names[] = {"byte", "i8",  "u8",  "i16", "u16", "i32",
                                      "u32",  "i64", "u64", "f32", "f64"};
  const uintptr_t index = number(type) - number(MPI_BYTE);
  return std::to_string(count) + " x " + (index < std::size(names) ? names[index] : "?");
}

Context::Context(std::string what, MPI_Comm handle, MpiSite site)
    : call{std::move(what), site}, rank(calling_rank(call)), comm(find_communicator(*this, handle)) {}

void Context::refuse(const std::string& why) const {
#ifdef CCLGEN_BACKEND_CHECKED
  const cclgen_check_call place = checker::place(rank.index, call);
  cclgen_check_report("invalid-call", why.c_str(), &place, 1);
#endif
  fail(call.what + " at " + place_of(call.site) + ": " + why);
}

void Context::mismatch(const std::string& why, const Call& own, const Message& other) const {
#ifdef CCLGEN_BACKEND_CHECKED
  const cclgen_check_call places[] = {checker::place(rank.index, own),
                                      checker::place(other.world_rank, other.call)};
  cclgen_check_report("mismatch", why.c_str(), places, 2);
#endif
  fail(why + ": " + own.what + " at " + place_of(own.site) + " meets rank " +
       std::to_string(other.world_rank) + "'s " + other.call.what + " at " + place_of(other.call.site));
}

size_t Context::bytes(int count, MPI_Datatype type) const {
  size_t each = 0;
  if (!with_type(type, [&](auto value) { each = sizeof value; })) refuse("the datatype is not one of MPI's");
  if (count < 0) refuse("a count is negative");
  return each * static_cast<size_t>(count);
}

void Context::require_member(int peer) const {
  if (peer < 0 || peer >= comm.size())
    refuse("there is no rank " + std::to_string(peer) + " among the communicator's " +
           std::to_string(comm.size()));
}

Message Context::pack(const void* buffer, int count, MPI_Datatype type, int tag) const {
  const size_t length = bytes(count, type);
  check_buffer(*this, buffer, length, false);
  const char* const first = static_cast<const char*>(buffer);
  Message message{comm.id, comm.rank, tag, type, {first, first + length}, call, rank.index, MPI_REQUEST_NULL};
  CCLGEN_IF_CHECKED(message.leftovers = cclgen_check_leftovers_in(checker::place(rank.index, call), buffer, length));
  return message;
}

MPI_Request Context::post(void* buffer, int count, MPI_Datatype type, int from, int tag) const {
  bytes(count, type);
  Request request{comm.id, from, tag, buffer, count, type, call, from == MPI_PROC_NULL};
  request.message.source = MPI_PROC_NULL;
  request.message.tag = MPI_ANY_TAG;
  if (from == MPI_ANY_SOURCE) {
    request.partners = comm.members;
  } else if (from != MPI_PROC_NULL) {
    require_member(from);
    request.partners = {comm.members[from]};
  }
  return enrol(rank, std::move(request));
}

Request Context::await(MPI_Request handle) const {
  std::optional<Request> request = collect(rank, handle);
  if (!request) refuse("the request is finished already, or not one at all");
  return std::move(*request);
}

void Context::require_apart(const void* send, size_t sent, const void* recv, size_t received) const {
  if (sent > 0 && received > 0 && number(send) < number(recv) + received && number(recv) < number(send) + sent)
    refuse("what is sent overlaps what is received; receive into another buffer");
}

void Context::unpack(const Request& request) const {
  const Message& message = request.message;
  if (message.bytes.empty()) return;
  if (message.type != request.type && message.type != MPI_BYTE && request.type != MPI_BYTE)
    mismatch("ranks disagree on the datatype of an MPI call", request.call, message);
  check_buffer(*this, request.buffer, message.bytes.size(), true);
  std::memcpy(request.buffer, message.bytes.data(), message.bytes.size());
  CCLGEN_IF_CHECKED(cclgen_check_received(request.buffer, message.bytes.size(), message.leftovers));
}

}  // namespace cclgen_judge

using namespace cclgen_judge;

inline namespace cclgen_mpi {

int MPI_Send(const void* send, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MpiSite site) {
  const Context context(transfer("MPI_Send", count, type, " to ", to), comm, site);
  return finish(context, send_tagged(context, send, count, type, to, tag), MPI_STATUS_IGNORE);
}

int MPI_Recv(void* recv, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status,
             MpiSite site) {
  const Context context(transfer("MPI_Recv", count, type, " from ", from), comm, site);
  return finish(context, post_tagged(context, recv, count, type, from, tag), status);
}

int MPI_Sendrecv(const void* send, int send_count, MPI_Datatype send_type, int to, int send_tag, void* recv,
                 int recv_count, MPI_Datatype recv_type, int from, int recv_tag, MPI_Comm comm,
                 MPI_Status* status, MpiSite site) {
  const Context context(transfer("MPI_Sendrecv", send_count, send_type, " to ", to) +
                            transfer(", and", recv_count, recv_type, " from ", from),
                        comm, site);
  if (to != MPI_PROC_NULL && from != MPI_PROC_NULL)
    context.require_apart(send, context.bytes(send_count, send_type), recv, context.bytes(recv_count, recv_type));
  const MPI_Request receive = post_tagged(context, recv, recv_count, recv_type, from, recv_tag);
  finish(context, send_tagged(context, send, send_count, send_type, to, send_tag), MPI_STATUS_IGNORE);
  return finish(context, receive, status);
}

int MPI_Isend(const void* send, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request, MpiSite site) {
  const Context context(transfer("MPI_Isend", count, type, " to ", to), comm, site);
  *request = send_tagged(context, send, count, type, to, tag);
  return MPI_SUCCESS;
}

int MPI_Irecv(void* recv, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request* request, MpiSite site) {
  *request = post_tagged({transfer("MPI_Irecv", count, type, " from ", from), comm, site}, recv, count, type,
                         from, tag);
  return MPI_SUCCESS;
}

int MPI_Wait(MPI_Request* request, MPI_Status* status, MpiSite site) {
  if (status != MPI_STATUS_IGNORE) *status = {MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_SUCCESS, 0};
  if (*request != MPI_REQUEST_NULL) finish({"MPI_Wait", MPI_COMM_WORLD, site}, *request, status);
  *request = MPI_REQUEST_NULL;
  return MPI_SUCCESS;
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses, MpiSite site) {
  for (int i = 0; i < count; ++i)
    MPI_Wait(requests + i, statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses + i, site);
  return MPI_SUCCESS;
}

int MPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count, MpiSite site) {
  const size_t each = Context("MPI_Get_count", MPI_COMM_WORLD, site).bytes(1, type);
  *count = status->bytes % each == 0 ? static_cast<int>(status->bytes / each) : MPI_UNDEFINED;
  return MPI_SUCCESS;
}

}  // namespace cclgen_mpi
