// The process's one MPI library. Unless noted, a function that returns an int gives MPI's error code.
#ifndef CCLGEN_MPI_CALLS_H
#define CCLGEN_MPI_CALLS_H

#include <stddef.h>
#include <stdint.h>

#include "cclgen_wire.h"

#ifdef __cplusplus
extern "C" {
#endif

// Holds either kind of handle: on a little-endian machine both travel in a register and start at its address.
typedef intptr_t cclgen_mpi_handle;

enum { CCLGEN_MPI_SERIALIZED = 2, CCLGEN_MPI_MULTIPLE = 3 };
enum { CCLGEN_MPI_PIECE = 1 << 30 };  // MPI counts in ints
enum { CCLGEN_MPI_TEXT = 512 };

// Loading. Those that take a text fill it, with the reason if they return null.
void* cclgen_mpi_open(const char* path, int only_if_loaded, char* text);
void cclgen_mpi_version(void* library, char* text);
const char* cclgen_mpi_bind(void* library, int open_mpi);  // returns a missing symbol, or null
int cclgen_mpi_has(void* library, const char* symbol);

void cclgen_mpi_state(int* initialised, int* finalised);
int cclgen_mpi_init(int level);
int cclgen_mpi_thread_level(void);  // also decides whether calls take turns
int cclgen_mpi_finalise(void);
void cclgen_mpi_error(int code, char* text);

cclgen_mpi_handle cclgen_mpi_world(void);
cclgen_mpi_handle cclgen_mpi_from_fortran(int handle);  // 0 unless it is an intracommunicator
int cclgen_mpi_place(cclgen_mpi_handle comm, int* rank, int* size);
int cclgen_mpi_local_rank(cclgen_mpi_handle comm, int* rank);
int cclgen_mpi_duplicate(cclgen_mpi_handle comm, cclgen_mpi_handle* copy);
int cclgen_mpi_free(cclgen_mpi_handle comm);

// None of these blocks.
int cclgen_mpi_send(cclgen_mpi_handle comm, int peer, int tag, const void* data, int bytes,
                    cclgen_mpi_handle* request);
int cclgen_mpi_recv(cclgen_mpi_handle comm, int peer, int tag, void* data, int bytes,
                    cclgen_mpi_handle* request);
int cclgen_mpi_cancel(cclgen_mpi_handle* request);
int cclgen_mpi_barrier(cclgen_mpi_handle comm, cclgen_mpi_handle* request);
int cclgen_mpi_test(cclgen_mpi_handle* request, int* done);
int cclgen_mpi_probe(cclgen_mpi_handle comm, int* found, int* peer, int* tag, int* bytes);

// Passes the time between two polls, given how long nothing has happened.
void cclgen_mpi_pause(int64_t quiet_ns);

cclgen_wire* cclgen_mpi_new_wire(cclgen_mpi_handle comm, int rank, int ranks);
void cclgen_mpi_abort_wire(cclgen_wire* wire);
void cclgen_mpi_stop_wire(cclgen_wire* wire);  // aborts, and lets the waiting threads leave

// Collective. Ends the transfers that a stopped wire left, which MPI_Finalize forbids. Returns whether this
// rank met any; if not, the wire is freed.
int cclgen_mpi_settle_wire(cclgen_wire* wire);

#ifdef __cplusplus
}
#endif

#endif
