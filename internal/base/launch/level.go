package launch

import "errors"

// ErrThreadLevel is part of the error for an MPI thread level too low to carry even the control messages.
var ErrThreadLevel = errors.New("at least MPI_THREAD_SERIALIZED is needed")
