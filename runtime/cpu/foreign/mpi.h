// The MPI stand-in lives with its implementation, since the vendors' compilers use it too.
#include "../../../internal/harness/judge/mpi.h"
