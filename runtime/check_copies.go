//go:build cclgen_check && !cuda && !hip

package cclgenrt

/*
#include <stdlib.h>
#include "cclgen_check.h"

static void compare(cclgen_check_holding held, uintptr_t address, double value) {
  held.data = held.on_device ? (const void*)address : &value;
  cclgen_check_copy(&held);
}
*/
import "C"

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/cclgen/cclgen/internal/program"
)

// compareCopies has the device compare a call's params, and the tiles of which other ranks hold copies.
func (k *Kernel) compareCopies() {
	p, s := k.definition.manifest.Program, k.signature.Load()
	for i, param := range p.Params {
		held := C.cclgen_check_holding{bytes: 8, element_bytes: 8}
		what := fmt.Sprintf("a call of %s with param %s = %v", p.Name, param.Name, k.params[i])
		k.compare(held, param.Name, what, func(int) bool { return true }, 0, k.params[i])
	}
	for i, input := range p.Inputs() {
		arg, own := s.arguments[i], s.binding.Tile(input.Type, k.rank.index)
		if arg.length == 0 {
			continue
		}
		held := C.cclgen_check_holding{
			bytes: C.size_t(arg.length * arg.dtype.Bytes()), element_bytes: C.int(arg.dtype.Bytes()), on_device: 1,
		}
		holds := func(rank int) bool { return sameTile(own, s.binding.Tile(input.Type, rank)) }
		k.compare(held, arg.name, fmt.Sprintf("a call of %s with its copy of %s", p.Name, arg.label), holds, k.addresses[i], 0)
	}
}

func (k *Kernel) compare(held C.cclgen_check_holding, name, what string, holds func(rank int) bool, address uintptr, value float64) {
	nearest := func(step int) C.int {
		for rank := k.rank.index + step; rank >= 0 && rank < k.rank.size; rank += step {
			if holds(rank) {
				return C.int(rank)
			}
		}
		return -1
	}
	held.rank, held.previous, held.next = C.int(k.rank.index), nearest(-1), nearest(1)
	if held.previous < 0 && held.next < 0 {
		return
	}
	// Who holds copies may change with the sizes, so they are part of the name.
	held.name = C.CString(fmt.Sprint(k.definition.digest, k.rank.number, name, k.extents))
	held.what = C.CString(what)
	defer C.free(unsafe.Pointer(held.name))
	defer C.free(unsafe.Pointer(held.what))
	C.compare(held, C.uintptr_t(address), C.double(value))
}

func sameTile(a, b program.Tile) bool {
	return a.Absent == b.Absent && slices.Equal(a.Offset, b.Offset) && slices.Equal(a.Shape, b.Shape)
}
