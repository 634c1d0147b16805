package main

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// keepToCores leaves the processes that this goroutine starts from now on only that many cores.
func keepToCores(count int) error {
	runtime.LockOSThread() // a process inherits the cores of the thread that starts it
	var allowed, kept unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	if allowed.Count() < count {
		return fmt.Errorf("the measure needs %d cores, and this process may use %d", count, allowed.Count())
	}
	for core := 0; kept.Count() < count; core++ {
		if allowed.IsSet(core) {
			kept.Set(core)
		}
	}
	return unix.SchedSetaffinity(0, &kept)
}
