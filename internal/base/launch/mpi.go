package launch

import (
	"errors"
	"runtime"
)

// MPIVariable names the one MPI library to load.
const MPIVariable = "CCLGEN_MPI_LIBRARY"

// ErrThreadLevel is part of the error for an MPI thread level too low to carry even the control messages.
var ErrThreadLevel = errors.New("at least MPI_THREAD_SERIALIZED is needed")

// MPIFamily is a binary interface, and the names of the libraries that have it.
type MPIFamily struct {
	Name, Debian string
	Objects      []string
	Dylib        string
}

// The families. Cray's and Intel's libraries have MPICH's interface.
var (
	OpenMPI = &MPIFamily{"Open MPI", "libopenmpi3", []string{"libmpi.so.40"}, "libmpi.40.dylib"}
	MPICH   = &MPIFamily{"MPICH", "libmpich12", []string{
		"libmpich.so.12", "libmpi.so.12",
		"libmpi_cray.so.12", "libmpi_gnu.so.12", "libmpi_gnu_123.so.12", "libmpi_gnu_91.so.12",
		"libmpi_nvidia.so.12", "libmpi_amd.so.12", "libmpi_intel.so.12",
	}, "libmpi.12.dylib"}
)

// Files returns the names on this system.
func (f *MPIFamily) Files() []string {
	if runtime.GOOS == "darwin" {
		return []string{f.Dylib}
	}
	return f.Objects
}
