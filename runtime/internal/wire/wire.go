// Package wire declares what carries the cpu backend's buffers between processes.
package wire

import "unsafe"

// Wire is one process's end.
type Wire interface {
	// Table returns a cclgen_wire in C memory, which is valid until Close.
	Table() unsafe.Pointer

	// Name says which library moves the data, as in "Gloo" or "Open MPI 4.1.4".
	Name() string

	// Abort fails this process's present and future transfers. Any goroutine may call it.
	Abort()

	// Close follows the last transfer of every rank, or an Abort. It does not wait for other ranks.
	Close() error
}
