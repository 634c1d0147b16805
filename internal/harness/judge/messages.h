// The messages that all MPI calls are made of.
#pragma once

#include "rank.h"

namespace cclgen_judge {

// Collectives use this tag, which no receive of a kernel's can match.
constexpr int collective_tag = -2;

// A call of the calling rank on one communicator. Its functions end the kernel's call at a fault.
struct Context {
  Context(std::string what, MPI_Comm handle, MpiSite site);

  Call call;
  Rank& rank;
  Communicator& comm;

  [[noreturn]] void refuse(const std::string& why) const;
  [[noreturn]] void mismatch(const std::string& why, const Call& own, const Message& other) const;

  size_t bytes(int count, MPI_Datatype type) const;
  void require_member(int peer) const;
  void require_apart(const void* send, size_t sent, const void* recv, size_t received) const;

  Message pack(const void* buffer, int count, MPI_Datatype type, int tag) const;
  MPI_Request post(void* buffer, int count, MPI_Datatype type, int from, int tag) const;

  // Waits for a request's message, and forgets the request. unpack then fills its buffer.
  Request await(MPI_Request handle) const;
  void unpack(const Request& request) const;
};

std::string describe(int count, MPI_Datatype type);

// Calls visit with a value of an MPI type's C++ type, and returns false if there is no such type.
template <typename Visit>
bool with_type(MPI_Datatype type, Visit visit) {
  if (type == MPI_INT8_T) return visit(int8_t{}), true;
  if (type == MPI_UINT8_T || type == MPI_BYTE) return visit(uint8_t{}), true;
  if (type == MPI_INT16_T) return visit(int16_t{}), true;
  if (type == MPI_UINT16_T) return visit(uint16_t{}), true;
  if (type == MPI_INT32_T) return visit(int32_t{}), true;
  if (type == MPI_UINT32_T) return visit(uint32_t{}), true;
  if (type == MPI_INT64_T) return visit(int64_t{}), true;
  if (type == MPI_UINT64_T) return visit(uint64_t{}), true;
  if (type == MPI_FLOAT) return visit(float{}), true;
  if (type == MPI_DOUBLE) return visit(double{}), true;
  return false;
}

}  // namespace cclgen_judge
