package cclgenrt

// #include "bridge.h"
import "C"

import "unsafe"

// deviceBus returns the PCI address of a GPU.
func deviceBus(number int) (string, error) {
	var text [64]C.char
	err := bridge(func(m *C.cclgen_error) C.int {
		return C.cclgen_rt_device_bus(C.int(number), &text[0], C.int(len(text)-1), m)
	})
	return C.GoString(&text[0]), err
}

// prepareDevice returns a device with no communicator yet, and if asked the id of a new one.
func prepareDevice(number, ranks int, withID bool) (_ device, id []byte, err error) {
	if withID {
		id = make([]byte, C.CCLGEN_RT_ID_BYTES)
	}
	var handle *C.cclgen_rt_rank
	err = bridge(func(m *C.cclgen_error) C.int {
		return C.cclgen_rt_prepare(&handle, C.int(number), C.int(ranks), unsafe.Pointer(unsafe.SliceData(id)), m)
	})
	if err != nil {
		_ = device{handle}.close() // err is the cause
	}
	return device{handle}, id, err
}

// connect blocks until every rank has called it with the same id.
func (d device) connect(id []byte, index int) error {
	var whole [C.CCLGEN_RT_ID_BYTES]byte
	copy(whole[:], id)
	return bridge(func(m *C.cclgen_error) C.int {
		return C.cclgen_rt_connect(d.c, unsafe.Pointer(&whole), C.int(index), m)
	})
}
