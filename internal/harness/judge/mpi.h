// The part of MPI that a judged kernel may use, over the ranks of one process. The functions have C++ linkage
// in a namespace of their own, so that the harness never defines a symbol of a real MPI.
#ifndef CCLGEN_MPI_H
#define CCLGEN_MPI_H

#include <stddef.h>
#include <stdint.h>

#define MPI_VERSION 3
#define MPI_SUBVERSION 1

// Handles are distinct pointer types, as Open MPI's are, so that what it refuses is refused here. Each holds
// a number, and points at nothing.
typedef struct cclgen_mpi_comm* MPI_Comm;
typedef struct cclgen_mpi_datatype* MPI_Datatype;
typedef struct cclgen_mpi_op* MPI_Op;
typedef struct cclgen_mpi_request* MPI_Request;
typedef struct cclgen_mpi_info* MPI_Info;
typedef struct cclgen_mpi_errhandler* MPI_Errhandler;

typedef int MPI_Fint;
typedef ptrdiff_t MPI_Aint;

typedef struct MPI_Status {
  int MPI_SOURCE, MPI_TAG, MPI_ERROR;
  size_t bytes;
} MPI_Status;

#define MPI_IN_PLACE (reinterpret_cast<void*>(1))
#define MPI_STATUS_IGNORE (static_cast<MPI_Status*>(nullptr))
#define MPI_STATUSES_IGNORE MPI_STATUS_IGNORE

constexpr int MPI_SUCCESS = 0, MPI_ERR_OTHER = 15, MPI_MAX_ERROR_STRING = 256, MPI_MAX_PROCESSOR_NAME = 256;
constexpr int MPI_ANY_SOURCE = -1, MPI_ANY_TAG = -1, MPI_PROC_NULL = -2, MPI_UNDEFINED = -32766;
constexpr int MPI_COMM_TYPE_SHARED = 1;
constexpr int MPI_IDENT = 0, MPI_CONGRUENT = 1, MPI_SIMILAR = 2, MPI_UNEQUAL = 3;
constexpr int MPI_THREAD_SINGLE = 0, MPI_THREAD_FUNNELED = 1, MPI_THREAD_SERIALIZED = 2,
              MPI_THREAD_MULTIPLE = 3;

#define MPI_COMM_NULL (reinterpret_cast<MPI_Comm>(0))
#define MPI_COMM_WORLD (reinterpret_cast<MPI_Comm>(1))
#define MPI_COMM_SELF (reinterpret_cast<MPI_Comm>(2))
#define MPI_REQUEST_NULL (reinterpret_cast<MPI_Request>(0))
#define MPI_INFO_NULL (reinterpret_cast<MPI_Info>(0))
#define MPI_ERRORS_ARE_FATAL (reinterpret_cast<MPI_Errhandler>(1))
#define MPI_ERRORS_RETURN (reinterpret_cast<MPI_Errhandler>(2))

#define MPI_DATATYPE_NULL (reinterpret_cast<MPI_Datatype>(0))
#define MPI_BYTE (reinterpret_cast<MPI_Datatype>(100))
#define MPI_INT8_T (reinterpret_cast<MPI_Datatype>(101))
#define MPI_UINT8_T (reinterpret_cast<MPI_Datatype>(102))
#define MPI_INT16_T (reinterpret_cast<MPI_Datatype>(103))
#define MPI_UINT16_T (reinterpret_cast<MPI_Datatype>(104))
#define MPI_INT32_T (reinterpret_cast<MPI_Datatype>(105))
#define MPI_UINT32_T (reinterpret_cast<MPI_Datatype>(106))
#define MPI_INT64_T (reinterpret_cast<MPI_Datatype>(107))
#define MPI_UINT64_T (reinterpret_cast<MPI_Datatype>(108))
#define MPI_FLOAT (reinterpret_cast<MPI_Datatype>(109))
#define MPI_DOUBLE (reinterpret_cast<MPI_Datatype>(110))
#define MPI_CHAR MPI_INT8_T
#define MPI_SIGNED_CHAR MPI_INT8_T
#define MPI_UNSIGNED_CHAR MPI_UINT8_T
#define MPI_C_BOOL MPI_UINT8_T
#define MPI_CXX_BOOL MPI_UINT8_T
#define MPI_SHORT MPI_INT16_T
#define MPI_UNSIGNED_SHORT MPI_UINT16_T
#define MPI_INT MPI_INT32_T
#define MPI_UNSIGNED MPI_UINT32_T
#define MPI_LONG MPI_INT64_T
#define MPI_LONG_LONG MPI_INT64_T
#define MPI_LONG_LONG_INT MPI_INT64_T
#define MPI_AINT MPI_INT64_T
#define MPI_UNSIGNED_LONG MPI_UINT64_T
#define MPI_UNSIGNED_LONG_LONG MPI_UINT64_T

#define MPI_SUM (reinterpret_cast<MPI_Op>(200))
#define MPI_PROD (reinterpret_cast<MPI_Op>(201))
#define MPI_MAX (reinterpret_cast<MPI_Op>(202))
#define MPI_MIN (reinterpret_cast<MPI_Op>(203))
#define MPI_LAND (reinterpret_cast<MPI_Op>(204))
#define MPI_LOR (reinterpret_cast<MPI_Op>(205))
#define MPI_LXOR (reinterpret_cast<MPI_Op>(206))
#define MPI_BAND (reinterpret_cast<MPI_Op>(207))
#define MPI_BOR (reinterpret_cast<MPI_Op>(208))
#define MPI_BXOR (reinterpret_cast<MPI_Op>(209))

extern "C++" {
inline namespace cclgen_mpi {

// The caller's place, as the last argument of a call.
struct MpiSite {
  const char* file;
  int line;
};
#define CCLGEN_MPI_SITE MpiSite site = {__builtin_FILE(), __builtin_LINE()}

// The harness has initialised MPI, and ends it.
int MPI_Init(int* argc, char*** argv, CCLGEN_MPI_SITE);
int MPI_Init_thread(int* argc, char*** argv, int required, int* provided, CCLGEN_MPI_SITE);
int MPI_Finalize(CCLGEN_MPI_SITE);
int MPI_Initialized(int* flag);
int MPI_Finalized(int* flag);
int MPI_Query_thread(int* provided);
int MPI_Abort(MPI_Comm comm, int code, CCLGEN_MPI_SITE);
int MPI_Error_string(int code, char* text, int* length);
int MPI_Get_processor_name(char* name, int* length);
double MPI_Wtime();
int MPI_Type_size(MPI_Datatype type, int* bytes, CCLGEN_MPI_SITE);

inline MPI_Comm MPI_Comm_f2c(MPI_Fint comm) { return reinterpret_cast<MPI_Comm>(intptr_t{comm}); }
inline MPI_Fint MPI_Comm_c2f(MPI_Comm comm) {
  return static_cast<MPI_Fint>(reinterpret_cast<intptr_t>(comm));
}
int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler, CCLGEN_MPI_SITE);
int MPI_Comm_rank(MPI_Comm comm, int* rank, CCLGEN_MPI_SITE);
int MPI_Comm_size(MPI_Comm comm, int* size, CCLGEN_MPI_SITE);
int MPI_Comm_compare(MPI_Comm a, MPI_Comm b, int* result, CCLGEN_MPI_SITE);
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy, CCLGEN_MPI_SITE);
int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* part, CCLGEN_MPI_SITE);
int MPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* part, CCLGEN_MPI_SITE);
int MPI_Comm_free(MPI_Comm* comm, CCLGEN_MPI_SITE);

int MPI_Send(const void* send, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, CCLGEN_MPI_SITE);
int MPI_Recv(void* recv, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status,
             CCLGEN_MPI_SITE);
int MPI_Sendrecv(const void* send, int send_count, MPI_Datatype send_type, int to, int send_tag, void* recv,
                 int recv_count, MPI_Datatype recv_type, int from, int recv_tag, MPI_Comm comm,
                 MPI_Status* status, CCLGEN_MPI_SITE);
int MPI_Isend(const void* send, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request, CCLGEN_MPI_SITE);
int MPI_Irecv(void* recv, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request* request, CCLGEN_MPI_SITE);
int MPI_Wait(MPI_Request* request, MPI_Status* status, CCLGEN_MPI_SITE);
int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses, CCLGEN_MPI_SITE);
int MPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count, CCLGEN_MPI_SITE);

int MPI_Barrier(MPI_Comm comm, CCLGEN_MPI_SITE);
int MPI_Bcast(void* buffer, int count, MPI_Datatype type, int root, MPI_Comm comm, CCLGEN_MPI_SITE);
int MPI_Gather(const void* send, int send_count, MPI_Datatype send_type, void* recv, int recv_count,
               MPI_Datatype recv_type, int root, MPI_Comm comm, CCLGEN_MPI_SITE);
int MPI_Gatherv(const void* send, int send_count, MPI_Datatype send_type, void* recv, const int* recv_counts,
                const int* recv_starts, MPI_Datatype recv_type, int root, MPI_Comm comm, CCLGEN_MPI_SITE);
int MPI_Scatter(const void* send, int send_count, MPI_Datatype send_type, void* recv, int recv_count,
                MPI_Datatype recv_type, int root, MPI_Comm comm, CCLGEN_MPI_SITE);
int MPI_Scatterv(const void* send, const int* send_counts, const int* send_starts, MPI_Datatype send_type,
                 void* recv, int recv_count, MPI_Datatype recv_type, int root, MPI_Comm comm,
                 CCLGEN_MPI_SITE);
int MPI_Allgather(const void* send, int send_count, MPI_Datatype send_type, void* recv, int recv_count,
                  MPI_Datatype recv_type, MPI_Comm comm, CCLGEN_MPI_SITE);
int MPI_Allgatherv(const void* send, int send_count, MPI_Datatype send_type, void* recv,
                   const int* recv_counts, const int* recv_starts, MPI_Datatype recv_type, MPI_Comm comm,
                   CCLGEN_MPI_SITE);
int MPI_Alltoall(const void* send, int send_count, MPI_Datatype send_type, void* recv, int recv_count,
                 MPI_Datatype recv_type, MPI_Comm comm, CCLGEN_MPI_SITE);
int MPI_Alltoallv(const void* send, const int* send_counts, const int* send_starts, MPI_Datatype send_type,
                  void* recv, const int* recv_counts, const int* recv_starts, MPI_Datatype recv_type,
                  MPI_Comm comm, CCLGEN_MPI_SITE);
int MPI_Reduce(const void* send, void* recv, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm,
               CCLGEN_MPI_SITE);
int MPI_Allreduce(const void* send, void* recv, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                  CCLGEN_MPI_SITE);
int MPI_Scan(const void* send, void* recv, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
             CCLGEN_MPI_SITE);
int MPI_Exscan(const void* send, void* recv, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
               CCLGEN_MPI_SITE);

#undef CCLGEN_MPI_SITE

}  // namespace cclgen_mpi
}

#endif
