package gloo

/*
#cgo linux LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

// The text of dlerror belongs to the thread, so it is fetched in the same call.
static void* open_plugin(const char* path, char** reason) {
  void* plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!plugin) *reason = strdup(dlerror());
  return plugin;
}
static void* call_new(void* f, int rank, int ranks, const char* ip) {
  return ((void* (*)(int, int, const char*))f)(rank, ranks, ip);
}
static const char* call_address(void* f, void* wire, int peer, size_t* bytes) {
  return ((const char* (*)(void*, int, size_t*))f)(wire, peer, bytes);
}
static void call_connect(void* f, void* wire, int peer, const void* address, size_t bytes) {
  ((void (*)(void*, int, const void*, size_t))f)(wire, peer, address, bytes);
}
static const char* call_cause(void* f, void* wire) { return ((const char* (*)(void*))f)(wire); }
static void call(void* f, void* wire) { ((void (*)(void*))f)(wire); }
*/
import "C"

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"
)

// plugin holds the functions of plugin/plugin.cpp.
type plugin struct {
	create, address, connect, start, abort, cause, remove unsafe.Pointer
}

func openPlugin(path string) (*plugin, error) {
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	var reason *C.char
	library := C.open_plugin(name, &reason)
	if library == nil {
		defer C.free(unsafe.Pointer(reason))
		return nil, errors.New(C.GoString(reason))
	}
	p := &plugin{}
	for function, address := range map[string]*unsafe.Pointer{
		"new": &p.create, "address": &p.address, "connect": &p.connect, "start": &p.start,
		"abort": &p.abort, "cause": &p.cause, "delete": &p.remove,
	} {
		symbol := C.CString("cclgen_gloo_" + function)
		*address = C.dlsym(library, symbol)
		C.free(unsafe.Pointer(symbol))
		if *address == nil {
			return nil, fmt.Errorf("%s lacks cclgen_gloo_%s", path, function)
		}
	}
	return p, nil
}

type dataWire struct {
	plugin *plugin
	mutex  sync.Mutex
	table  unsafe.Pointer // nil once closed
}

// listen returns an address for each peer.
func (p *plugin) listen(rank, size int, ip string) (*dataWire, [][]byte, error) {
	text := C.CString(ip)
	defer C.free(unsafe.Pointer(text))
	d := &dataWire{plugin: p, table: C.call_new(p.create, C.int(rank), C.int(size), text)}
	if err := d.err(); err != nil {
		return d, nil, fmt.Errorf("cannot listen on %s with Gloo: %w; %s", ip, err, chooseInterface)
	}
	addresses := make([][]byte, size)
	for peer := range addresses {
		var bytes C.size_t
		address := C.call_address(p.address, d.table, C.int(peer), &bytes)
		addresses[peer] = C.GoBytes(unsafe.Pointer(address), C.int(bytes))
	}
	return d, addresses, nil
}

func (d *dataWire) connect(peer int, address []byte) {
	C.call_connect(d.plugin.connect, d.table, C.int(peer), unsafe.Pointer(unsafe.SliceData(address)), C.size_t(len(address)))
}

func (d *dataWire) start() { C.call(d.plugin.start, d.table) }

func (d *dataWire) err() error {
	if cause := C.GoString(C.call_cause(d.plugin.cause, d.table)); cause != "" {
		return errors.New(cause)
	}
	return nil
}

func (d *dataWire) Name() string { return "Gloo" }

func (d *dataWire) Table() unsafe.Pointer {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.table
}

func (d *dataWire) Abort() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.table != nil {
		C.call(d.plugin.abort, d.table)
	}
}

func (d *dataWire) Close() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.table != nil {
		C.call(d.plugin.remove, d.table)
		d.table = nil
	}
	return nil
}
