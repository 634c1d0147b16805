package cclgenrt

// #include "bridge.h"
import "C"

// openWorker returns a device with streams of its own, and no communicator yet.
func (d device) openWorker() (device, error) {
	var handle *C.cclgen_rt_rank
	err := bridge(func(m *C.cclgen_error) C.int { return C.cclgen_rt_open_worker(d.c, &handle, m) })
	if err != nil {
		_ = device{handle}.close() // err is the cause
	}
	return device{handle}, err
}

func (d device) connectWorker(index int) error {
	return bridge(func(m *C.cclgen_error) C.int { return C.cclgen_rt_connect_worker(d.c, C.int(index), m) })
}

func (d device) follow(previous device) error {
	return bridge(func(m *C.cclgen_error) C.int { return C.cclgen_rt_follow(d.c, previous.c, m) })
}
