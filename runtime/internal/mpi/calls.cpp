//go:build ignore

#include "calls.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>

#include <atomic>
#include <mutex>

#include "abi.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "see cclgen_mpi_handle");

namespace cclgen_mpi {
namespace {

using Handle = cclgen_mpi_handle;

#define CCLGEN_MPI_FUNCTIONS(X)                                 \
  X(Initialized, int*)                                          \
  X(Finalized, int*)                                            \
  X(Init_thread, int*, char***, int, int*)                      \
  X(Query_thread, int*)                                         \
  X(Finalize, void)                                             \
  X(Error_string, int, char*, int*)                             \
  X(Errhandler_free, Handle*)                                   \
  X(Comm_get_errhandler, Handle, Handle*)                       \
  X(Comm_set_errhandler, Handle, Handle)                        \
  X(Comm_test_inter, Handle, int*)                              \
  X(Comm_rank, Handle, int*)                                    \
  X(Comm_size, Handle, int*)                                    \
  X(Comm_dup, Handle, Handle*)                                  \
  X(Comm_split_type, Handle, int, int, Handle, Handle*)         \
  X(Comm_free, Handle*)                                         \
  X(Isend, const void*, int, Handle, int, int, Handle, Handle*) \
  X(Irecv, void*, int, Handle, int, int, Handle, Handle*)       \
  X(Cancel, Handle*)                                            \
  X(Ibarrier, Handle, Handle*)                                  \
  X(Test, Handle*, int*, Status*)                               \
  X(Iprobe, int, int, Handle, int*, Status*)                    \
  X(Get_count, const Status*, Handle, int*)

struct {
#define X(name, ...) int (*name)(__VA_ARGS__);
  CCLGEN_MPI_FUNCTIONS(X)
#undef X
  Handle (*Comm_f2c)(int);
  bool is_open_mpi;
  Handle comm_null, comm_world, comm_self, byte, errors_return, info_null;
} mpi;

std::atomic<bool> take_turns{true};
std::mutex turns;

std::unique_lock<std::mutex> turn() {
  return take_turns ? std::unique_lock<std::mutex>(turns) : std::unique_lock<std::mutex>();
}

// Completes a handle that MPI wrote.
Handle widen(Handle written) { return mpi.is_open_mpi ? written : static_cast<int>(written); }

// UCX and PSM take these signals to print a trace. Go needs them back: a nil dereference is a SIGSEGV.
class KeepHandlers {
 public:
  KeepHandlers() {
    for (int i = 0; i < count; i++) sigaction(numbers[i], nullptr, &saved_[i]);
  }
  ~KeepHandlers() {
    for (int i = 0; i < count; i++) sigaction(numbers[i], &saved_[i], nullptr);
  }

 private:
  static constexpr int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGHUP, SIGINT, SIGTERM};
  static constexpr int count = sizeof numbers / sizeof *numbers;
  struct sigaction saved_[count];
};

// A bad handle is reported to a predefined communicator, whose handler by default ends the job.
class ReturnErrors {
 public:
  explicit ReturnErrors(Handle comm) : comm_(comm) {
    mpi.Comm_get_errhandler(comm_, &saved_);
    mpi.Comm_set_errhandler(comm_, mpi.errors_return);
  }
  ~ReturnErrors() {
    mpi.Comm_set_errhandler(comm_, widen(saved_));
    mpi.Errhandler_free(&saved_);
  }

 private:
  Handle comm_, saved_ = 0;
};

// MPICH indexes its tables of predefined and preallocated objects without a check.
bool may_be_mpich_comm(int handle) {
  unsigned bits = handle, storage = bits >> 30, index = bits & 0x03ffffff;
  if ((bits & 0x3c000000) != mpich::comm_null) return false;
  return handle == mpich::comm_world || handle == mpich::comm_self || (storage == 2 && index < 256) ||
         storage == 3;
}

}  // namespace
}  // namespace cclgen_mpi

using namespace cclgen_mpi;

void* cclgen_mpi_open(const char* path, int only_if_loaded, char* text) {
  KeepHandlers keep;
  // Open MPI's components look for its symbols in the global scope.
  void* library = dlopen(path, RTLD_NOW | RTLD_GLOBAL | (only_if_loaded ? RTLD_NOLOAD : 0));
  const char* reason = library ? nullptr : dlerror();
  snprintf(text, CCLGEN_MPI_TEXT, "%s", reason ? reason : "");
  return library;
}

int cclgen_mpi_has(void* library, const char* symbol) { return dlsym(library, symbol) != nullptr; }

void cclgen_mpi_version(void* library, char* text) {
  char version[longest_text] = "";
  int length = 0;
  auto get = reinterpret_cast<int (*)(char*, int*)>(dlsym(library, "MPI_Get_library_version"));
  if (get) get(version, &length);
  snprintf(text, CCLGEN_MPI_TEXT, "%.*s", CCLGEN_MPI_TEXT - 1, version);
}

const char* cclgen_mpi_bind(void* library, int open_mpi) {
  const char* missing = nullptr;
  auto find = [&](const char* symbol) {
    void* address = dlsym(library, symbol);
    if (!address) missing = symbol;
    return address;
  };
  auto constant = [&](const char* symbol, int in_mpich) {
    return open_mpi ? reinterpret_cast<Handle>(find(symbol)) : in_mpich;
  };
#define X(name, ...) mpi.name = reinterpret_cast<decltype(mpi.name)>(find("MPI_" #name));
  CCLGEN_MPI_FUNCTIONS(X)
  if (open_mpi) X(Comm_f2c, int)
#undef X
  mpi.is_open_mpi = open_mpi;
  mpi.comm_null = constant("ompi_mpi_comm_null", mpich::comm_null);
  mpi.comm_world = constant("ompi_mpi_comm_world", mpich::comm_world);
  mpi.comm_self = constant("ompi_mpi_comm_self", mpich::comm_self);
  mpi.byte = constant("ompi_mpi_byte", mpich::byte);
  mpi.errors_return = constant("ompi_mpi_errors_return", mpich::errors_return);
  mpi.info_null = constant("ompi_mpi_info_null", mpich::info_null);
  return missing;
}

void cclgen_mpi_state(int* initialised, int* finalised) {
  mpi.Initialized(initialised);
  mpi.Finalized(finalised);
}

int cclgen_mpi_init(int level) {
  KeepHandlers keep;
  int granted = 0;
  if (int code = mpi.Init_thread(nullptr, nullptr, level, &granted)) return code;
  return mpi.Comm_set_errhandler(mpi.comm_world, mpi.errors_return);
}

int cclgen_mpi_thread_level() {
  auto mine = turn();
  int level = 0;
  mpi.Query_thread(&level);
  take_turns = level < CCLGEN_MPI_MULTIPLE;
  return level;
}

int cclgen_mpi_finalise() {
  KeepHandlers keep;
  auto mine = turn();
  return mpi.Finalize();
}

void cclgen_mpi_error(int code, char* text) {
  auto mine = turn();
  char message[longest_text] = "";
  int length = 0;
  mpi.Error_string(code, message, &length);
  snprintf(text, CCLGEN_MPI_TEXT, "%.*s", CCLGEN_MPI_TEXT - 1, message);
}

Handle cclgen_mpi_world() { return mpi.comm_world; }

Handle cclgen_mpi_from_fortran(int handle) {
  auto mine = turn();
  if (!mpi.is_open_mpi && !may_be_mpich_comm(handle)) return 0;
  Handle comm = mpi.is_open_mpi ? mpi.Comm_f2c(handle) : handle;
  if (comm == 0 || comm == mpi.comm_null) return 0;
  ReturnErrors world(mpi.comm_world), self(mpi.comm_self);
  int inter = 0;
  return mpi.Comm_test_inter(comm, &inter) || inter ? 0 : comm;
}

int cclgen_mpi_place(Handle comm, int* rank, int* size) {
  auto mine = turn();
  if (int code = mpi.Comm_rank(comm, rank)) return code;
  return mpi.Comm_size(comm, size);
}

int cclgen_mpi_local_rank(Handle comm, int* rank) {
  auto mine = turn();
  Handle node = 0;
  int shared = mpi.is_open_mpi ? open_mpi::type_shared : mpich::type_shared;
  if (int code = mpi.Comm_split_type(comm, shared, 0, mpi.info_null, &node)) return code;
  if (int code = mpi.Comm_rank(widen(node), rank)) return code;
  return mpi.Comm_free(&node);
}

int cclgen_mpi_duplicate(Handle comm, Handle* copy) {
  auto mine = turn();
  if (int code = mpi.Comm_dup(comm, copy)) return code;
  *copy = widen(*copy);
  return mpi.Comm_set_errhandler(*copy, mpi.errors_return);
}

int cclgen_mpi_free(Handle comm) {
  auto mine = turn();
  return mpi.Comm_free(&comm);
}

int cclgen_mpi_send(Handle comm, int peer, int tag, const void* data, int bytes, Handle* request) {
  auto mine = turn();
  return mpi.Isend(data, bytes, mpi.byte, peer, tag, comm, request);
}

int cclgen_mpi_recv(Handle comm, int peer, int tag, void* data, int bytes, Handle* request) {
  auto mine = turn();
  return mpi.Irecv(data, bytes, mpi.byte, peer, tag, comm, request);
}

int cclgen_mpi_cancel(Handle* request) {
  auto mine = turn();
  return mpi.Cancel(request);
}

int cclgen_mpi_barrier(Handle comm, Handle* request) {
  auto mine = turn();
  return mpi.Ibarrier(comm, request);
}

int cclgen_mpi_test(Handle* request, int* done) {
  auto mine = turn();
  Status status{};
  return mpi.Test(request, done, &status);
}

int cclgen_mpi_probe(Handle comm, int* found, int* peer, int* tag, int* bytes) {
  auto mine = turn();
  Status status{};
  int code =
      mpi.Iprobe(mpi.is_open_mpi ? open_mpi::any_source : mpich::any_source, any_tag, comm, found, &status);
  if (code || !*found) return code;
  *peer = status.fields[mpi.is_open_mpi ? open_mpi::source_field : mpich::source_field];
  *tag = status.fields[mpi.is_open_mpi ? open_mpi::tag_field : mpich::tag_field];
  return mpi.Get_count(&status, mpi.byte, bytes);
}
