// Compiles only if abi.h agrees with the mpi.h on the include path.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include "../abi.h"

#include <mpi.h>

#include "../calls.h"

using namespace cclgen_mpi;

#ifdef OPEN_MPI
using namespace open_mpi;
static_assert(sizeof(MPI_Comm) == sizeof(cclgen_mpi_handle) && sizeof(MPI_Request) == sizeof(MPI_Comm));
#else
using namespace mpich;
static_assert(sizeof(MPI_Comm) == sizeof(int) && sizeof(MPI_Request) == sizeof(int));
static_assert(comm_null == MPI_COMM_NULL && comm_world == MPI_COMM_WORLD && comm_self == MPI_COMM_SELF);
static_assert(byte == MPI_BYTE && errors_return == MPI_ERRORS_RETURN && info_null == MPI_INFO_NULL);
#endif

static_assert(any_source == MPI_ANY_SOURCE && any_tag == MPI_ANY_TAG && type_shared == MPI_COMM_TYPE_SHARED);
static_assert(source_field * sizeof(int) == offsetof(MPI_Status, MPI_SOURCE));
static_assert(tag_field * sizeof(int) == offsetof(MPI_Status, MPI_TAG));
static_assert(sizeof(Status) >= sizeof(MPI_Status) && alignof(Status) >= alignof(MPI_Status));
static_assert(longest_text >= MPI_MAX_LIBRARY_VERSION_STRING && longest_text >= MPI_MAX_ERROR_STRING);
static_assert(int{CCLGEN_MPI_SERIALIZED} == MPI_THREAD_SERIALIZED &&
              int{CCLGEN_MPI_MULTIPLE} == MPI_THREAD_MULTIPLE);
