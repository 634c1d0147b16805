package mpi

// #include "calls.h"
import "C"

import (
	"sync"
	"unsafe"
)

type dataWire struct {
	comm  handle
	name  string
	table *C.cclgen_wire

	mutex  sync.Mutex
	closed bool
}

func newWire(comm handle, w *World) *dataWire {
	return &dataWire{comm: comm, name: w.Library, table: C.cclgen_mpi_new_wire(comm, C.int(w.Rank), C.int(w.Size))}
}

func (d *dataWire) Name() string { return d.name }

func (d *dataWire) Table() unsafe.Pointer {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.closed {
		return nil
	}
	return unsafe.Pointer(d.table)
}

func (d *dataWire) Abort() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.closed {
		C.cclgen_mpi_abort_wire(d.table)
	}
}

func (d *dataWire) Close() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if !d.closed {
		d.closed = true
		C.cclgen_mpi_stop_wire(d.table)
	}
	return nil
}

// settle follows Close on every rank, and says whether no transfer was left unfinished.
func (d *dataWire) settle() bool { return C.cclgen_mpi_settle_wire(d.table) == 0 }
