//go:build ignore

// The MPI calls that involve no other rank.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "messages.h"

using namespace cclgen_judge;

namespace {

int answer(int* to, int value) {
  *to = value;
  return MPI_SUCCESS;
}

[[noreturn]] void refuse_life_cycle(const char* what, MpiSite site) {
  Context(what, MPI_COMM_WORLD, site)
      .refuse("the caller initialises MPI and ends it, and a kernel does neither");
}

}  // namespace

inline namespace cclgen_mpi {

int MPI_Init(int*, char***, MpiSite site) { refuse_life_cycle("MPI_Init", site); }
int MPI_Init_thread(int*, char***, int, int*, MpiSite site) { refuse_life_cycle("MPI_Init_thread", site); }
int MPI_Finalize(MpiSite site) { refuse_life_cycle("MPI_Finalize", site); }
int MPI_Initialized(int* flag) { return answer(flag, 1); }
int MPI_Finalized(int* flag) { return answer(flag, 0); }
int MPI_Query_thread(int* provided) { return answer(provided, MPI_THREAD_FUNNELED); }

int MPI_Abort(MPI_Comm, int code, MpiSite site) {
  fail("the kernel called MPI_Abort with code " + std::to_string(code) + " at " + place_of(site));
}

int MPI_Error_string(int code, char* text, int* length) {
  return answer(length, std::snprintf(text, MPI_MAX_ERROR_STRING, "MPI error %d", code));
}

int MPI_Get_processor_name(char* name, int* length) {
  return answer(length, std::snprintf(name, MPI_MAX_PROCESSOR_NAME, "localhost"));
}

double MPI_Wtime() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int MPI_Type_size(MPI_Datatype type, int* bytes, MpiSite site) {
  return answer(bytes, static_cast<int>(Context("MPI_Type_size", MPI_COMM_WORLD, site).bytes(1, type)));
}

// Under either handler a faulty call is a FAIL, and no other call has an error to handle.
int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler, MpiSite site) {
  const Context context("MPI_Comm_set_errhandler", comm, site);
  if (handler != MPI_ERRORS_ARE_FATAL && handler != MPI_ERRORS_RETURN) context.refuse("the handler is not one of MPI's");
  return MPI_SUCCESS;
}

int MPI_Comm_rank(MPI_Comm comm, int* rank, MpiSite site) {
  return answer(rank, Context("MPI_Comm_rank", comm, site).comm.rank);
}

int MPI_Comm_size(MPI_Comm comm, int* size, MpiSite site) {
  return answer(size, Context("MPI_Comm_size", comm, site).comm.size());
}

int MPI_Comm_compare(MPI_Comm a, MPI_Comm b, int* result, MpiSite site) {
  const std::vector<int> x = Context("MPI_Comm_compare", a, site).comm.members;
  const std::vector<int> y = Context("MPI_Comm_compare", b, site).comm.members;
  if (x == y) return answer(result, a == b ? MPI_IDENT : MPI_CONGRUENT);
  return answer(result,
                std::is_permutation(x.begin(), x.end(), y.begin(), y.end()) ? MPI_SIMILAR : MPI_UNEQUAL);
}

int MPI_Comm_free(MPI_Comm* comm, MpiSite site) {
  const Context context("MPI_Comm_free", *comm, site);
  if (*comm == MPI_COMM_WORLD || *comm == MPI_COMM_SELF) context.refuse("the communicator is the caller's");
  context.rank.communicators.erase(*comm);
  *comm = MPI_COMM_NULL;
  return MPI_SUCCESS;
}

}  // namespace cclgen_mpi
