//go:build cclgen_check && !cuda && !hip

package cclgenrt

/*
#include <stdlib.h>
#include "cclgen_check.h"

static void declare(int rank, const char* label, uintptr_t address, size_t bytes, int role) {
  cclgen_check_argument(rank, label, (const void*)address, bytes, role);
}
*/
import "C"

import "unsafe"

// declareArguments tells the device that a call's outputs hold nothing yet, but for what they share with an input.
func (k *Kernel) declareArguments() {
	s := k.signature.Load()
	k.declare(s, s.inputs, len(s.arguments), C.CCLGEN_CHECK_OUTPUT)
	k.declare(s, 0, s.inputs, C.CCLGEN_CHECK_INPUT)
}

// checkResults has the device look for outputs that come of memory that was never written.
func (k *Kernel) checkResults() {
	if s := k.signature.Load(); s != nil && len(k.pinned) == len(s.arguments) {
		k.declare(s, s.inputs, len(s.arguments), C.CCLGEN_CHECK_RESULT)
	}
}

func (k *Kernel) declare(s *signature, from, to int, role C.int) {
	for i := from; i < to; i++ {
		arg := &s.arguments[i]
		label := C.CString(arg.label)
		C.declare(C.int(k.rank.index), label, C.uintptr_t(k.addresses[i]), C.size_t(arg.length*arg.dtype.Bytes()), role)
		C.free(unsafe.Pointer(label))
	}
}
