// The MPI stand-in lives with its implementation, since the vendors' compilers use it too.
#include "../../../harness/judge/mpi.h"
