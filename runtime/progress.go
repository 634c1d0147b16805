package cclgenrt

// #include "bridge.h"
import "C"

import (
	"runtime/cgo"
	"runtime/debug"
)

// Progress says how much of this rank's result of a step with max_bytes is finished.
type Progress struct {
	Step        string
	Done, Total int64 // elements
}

// OnProgress makes later calls report their steps that have max_bytes, and nil ends that. It is not
// collective. Within a call a step's Done only grows, counts only finished elements, and ends at Total.
//
// report runs inside Run, Start, Wait and Test, on their goroutine, so it should be quick and cannot use the
// kernel or its call. If it panics, the world ends with an error.
func (k *Kernel) OnProgress(report func(Progress)) error {
	if err := k.enter(); err != nil {
		return err
	}
	defer k.rank.leave()
	k.report = report
	return nil
}

// listen routes the progress of a call that is about to begin to the kernel's callback, if it has one.
func (k *Kernel) listen() {
	if k.report != nil {
		k.listener = cgo.NewHandle(k)
		C.cclgen_rt_listen(k.rank.device.c, C.uintptr_t(k.listener))
	}
}

// stopListening follows the end of a call. A device that is closed needs no telling.
func (k *Kernel) stopListening(deviceOpen bool) {
	if k.listener == 0 {
		return
	}
	if deviceOpen {
		C.cclgen_rt_listen(k.rank.device.c, 0)
	}
	k.listener.Delete()
	k.listener = 0
}

//export cclgen_rt_progress
func cclgen_rt_progress(listener C.uintptr_t, step *C.char, done, total C.int64_t) { //nolint:revive // a C name
	k := cgo.Handle(listener).Value().(*Kernel)
	defer func() { // a panic must not unwind through the kernel's C++
		if cause := recover(); cause != nil {
			_ = k.rank.world.fail(k.refuse("the progress callback panicked: %v\n%s", cause, debug.Stack()))
		}
	}()
	k.report(Progress{Step: C.GoString(step), Done: int64(done), Total: int64(total)})
}
