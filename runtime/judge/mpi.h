// The part of MPI that a judged kernel may use, over the ranks of one process. The functions have C++ linkage
// in a namespace of their own, so that the harness never defines a symbol of a real MPI.
#ifndef CCLGEN_MPI_H
#define CCLGEN_MPI_H

#include <stddef.h>
#include <stdint.h>

#define MPI_VERSION 3
#define MPI_SUBVERSION 1

typedef int MPI_Fint, MPI_Comm, MPI_Datatype, MPI_Op, MPI_Request, MPI_Info, MPI_Errhandler;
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
constexpr MPI_Comm MPI_COMM_NULL = 0, MPI_COMM_WORLD = 1, MPI_COMM_SELF = 2;
constexpr MPI_Request MPI_REQUEST_NULL = 0;
constexpr MPI_Info MPI_INFO_NULL = 0;
constexpr MPI_Errhandler MPI_ERRORS_ARE_FATAL = 1, MPI_ERRORS_RETURN = 2;

constexpr MPI_Datatype MPI_DATATYPE_NULL = 0, MPI_BYTE = 100, MPI_INT8_T = 101, MPI_UINT8_T = 102,
                       MPI_INT16_T = 103, MPI_UINT16_T = 104, MPI_INT32_T = 105, MPI_UINT32_T = 106,
                       MPI_INT64_T = 107, MPI_UINT64_T = 108, MPI_FLOAT = 109, MPI_DOUBLE = 110;
constexpr MPI_Datatype MPI_CHAR = MPI_INT8_T, MPI_SIGNED_CHAR = MPI_INT8_T, MPI_UNSIGNED_CHAR = MPI_UINT8_T,
                       MPI_C_BOOL = MPI_UINT8_T, MPI_CXX_BOOL = MPI_UINT8_T, MPI_SHORT = MPI_INT16_T,
                       MPI_UNSIGNED_SHORT = MPI_UINT16_T, MPI_INT = MPI_INT32_T, MPI_UNSIGNED = MPI_UINT32_T,
                       MPI_LONG = MPI_INT64_T, MPI_LONG_LONG = MPI_INT64_T, MPI_LONG_LONG_INT = MPI_INT64_T,
                       MPI_AINT = MPI_INT64_T, MPI_UNSIGNED_LONG = MPI_UINT64_T,
                       MPI_UNSIGNED_LONG_LONG = MPI_UINT64_T;
constexpr MPI_Op MPI_SUM = 200, MPI_PROD = 201, MPI_MAX = 202, MPI_MIN = 203, MPI_LAND = 204, MPI_LOR = 205,
                 MPI_LXOR = 206, MPI_BAND = 207, MPI_BOR = 208, MPI_BXOR = 209;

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

inline MPI_Comm MPI_Comm_f2c(MPI_Fint comm) { return comm; }
inline MPI_Fint MPI_Comm_c2f(MPI_Comm comm) { return comm; }
inline int MPI_Comm_set_errhandler(MPI_Comm, MPI_Errhandler) { return MPI_SUCCESS; }  // an error is a FAIL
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
