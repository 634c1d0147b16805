package mpi

// #include "calls.h"
import "C"

import (
	"sync"
	"unsafe"
)

type dataWire struct {
	comm C.cclgen_mpi_handle
	name string

	mutex    sync.Mutex
	table    *C.cclgen_wire // nil once closed
	leftOver bool
}

func newWire(comm C.cclgen_mpi_handle, w *World) *dataWire {
	return &dataWire{comm: comm, name: w.library, table: C.cclgen_mpi_new_wire(comm, C.int(w.rank), C.int(w.size))}
}

func (d *dataWire) Name() string { return d.name }

func (d *dataWire) Table() unsafe.Pointer {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return unsafe.Pointer(d.table)
}

func (d *dataWire) Abort() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.table != nil {
		C.cclgen_mpi_abort_wire(d.table)
	}
}

func (d *dataWire) Close() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.table != nil {
		d.leftOver = C.cclgen_mpi_delete_wire(d.table) != 0
		d.table = nil
	}
	return nil
}
