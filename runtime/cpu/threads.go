//go:build !cuda && !hip

package cpu

/*
#include "cclgen_check.h"
#include "cclgen_threads.h"
*/
import "C"

// EmulatedLaunches returns how many launches of hand-written kernels the fast device has run by
// emulating their threads, in all ranks of the process. The time of such a launch means nothing.
func EmulatedLaunches() int64 {
	return int64(C.cclgen_cpu_emulated_launches())
}

// KernelFault returns the first fault that ended an emulated launch, such as a divergent barrier or a
// failed assertion, as "file:line: cause". It is "" if there was none.
func KernelFault() string {
	return C.GoString(C.cclgen_cpu_first_kernel_fault())
}
