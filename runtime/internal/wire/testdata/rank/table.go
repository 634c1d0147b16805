package main

/*
#cgo CFLAGS: -I../../../../abi
#include <time.h>
#include "cclgen_wire.h"

static int post(cclgen_wire* w, int sending, int peer, int tag, void* data, size_t bytes, cclgen_wire_request** r) {
  return sending ? w->send(w->self, peer, tag, data, bytes, r) : w->recv(w->self, peer, tag, data, bytes, r);
}
static int finish(cclgen_wire* w, cclgen_wire_request* r) { return w->wait(w->self, r); }
static const char* cause(cclgen_wire* w) { return w->cause(w->self); }
*/
import "C"

import (
	"errors"
	"syscall"
	"time"
	"unsafe"

	_ "github.com/cclgen/cclgen/runtime/abi"

	"github.com/cclgen/cclgen/runtime/internal/wire"
)

const lastTag = C.CCLGEN_WIRE_TAGS - 1

// table calls a wire as the cpu device does.
type table struct {
	wire.Wire
	c           *C.cclgen_wire
	rank, ranks int
}

func tableOf(w wire.Wire) table {
	c := (*C.cclgen_wire)(w.Table())
	return table{w, c, int(c.rank), int(c.ranks)}
}

func (t table) err(code C.int) error {
	if code == 0 {
		return nil
	}
	return errors.New(C.GoString(C.cause(t.c)))
}

// post returns the wait, which also reports a failure to post.
func (t table) post(sending C.int, peer, tag int, data []byte) func() error {
	var request *C.cclgen_wire_request
	code := C.post(t.c, sending, C.int(peer), C.int(tag), unsafe.Pointer(unsafe.SliceData(data)), C.size_t(len(data)), &request)
	if code != 0 {
		return func() error { return t.err(code) }
	}
	return func() error { return t.err(C.finish(t.c, request)) }
}

func (t table) send(peer, tag int, data []byte) func() error { return t.post(1, peer, tag, data) }
func (t table) recv(peer, tag int, data []byte) func() error { return t.post(0, peer, tag, data) }

// allocate gives memory that Go does not manage.
func allocate(bytes int) []byte {
	if bytes == 0 {
		return nil
	}
	return must(syscall.Mmap(-1, 0, bytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON))
}

func processorTime() time.Duration { return time.Duration(C.clock()) * time.Second / C.CLOCKS_PER_SEC }
