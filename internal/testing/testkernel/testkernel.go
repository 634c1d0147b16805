//go:build !cuda && !hip

// Package testkernel is a hand-written kernel that misbehaves on request, for testing the runtime
// and the harness apart from the compiler.
package testkernel

/*
#cgo CPPFLAGS: -I../../../runtime/abi
#cgo CXXFLAGS: -std=c++17 -Wall -Wextra -Werror
#include "kernel_abi.h"
const cclgen_kernel* testkernel_entry(void);
int testkernel_calls(void);
*/
import "C"

import (
	"encoding/json"
	"strings"
	"unsafe"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
	cclgenrt "github.com/cclgen/cclgen/runtime"
	_ "github.com/cclgen/cclgen/runtime/abi"
)

const recipe = `
cclgen: 1
name: NAME
sizes: {n: 10, m: 3}
params: {fault: 0}
inputs:
  grad: {dtype: f32, shape: [n], partial: sum}
  a:    {dtype: f32, shape: [m]}
  b:    {dtype: f32, shape: [m]}
outputs:
  out:  {dtype: f32, shape: [n], split: n}
  both: {dtype: f32, shape: [m]}
steps:
  out:  {reduce_scatter: grad, split: n, in_place: true}
  both: a + b
`

// Values of the param fault, as in kernel.cpp. BadInput strikes every rank, and the others the last.
const (
	None = iota
	BadInput
	VendorError
	OutOfMemory
	Stall           // polls until interrupted, while its peers wait in a collective
	StallInPair     // the same, while its neighbour waits on a sub-communicator
	WrongValue      // in its last element of out
	WrongLater      // the same, from the second call on
	OverwritesInput // a
	SkipsOutput     // both
	Leaks           // an event
	WrongInThird    // in the third of the rank's kernels only
	AwaitsOthers    // on every rank: the call stalls until all the rank's kernels are in theirs
)

// SizeThatFailsThird, as m, fails the set-up of the last rank's third kernel.
const SizeThatFailsThird = 1313

// Calls counts the calls that any rank of this process has begun.
func Calls() int { return int(C.testkernel_calls()) }

// Define returns the kernel under a name, with any further sections of its recipe.
func Define(name string, sections ...string) *cclgenrt.Definition {
	p, err := check.Source("probe.yaml", []byte(strings.Replace(recipe, "NAME", name, 1)+strings.Join(sections, "\n")))
	if err != nil {
		panic(err)
	}
	manifest, err := json.Marshal(program.Manifest{
		Program: p, Consumed: []string{"grad"}, Views: []program.View{{Output: "out", Input: "grad"}},
	})
	if err != nil {
		panic(err)
	}
	return cclgenrt.Define(string(manifest), unsafe.Pointer(C.testkernel_entry()))
}
