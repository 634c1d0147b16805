package cclgenrt

import "sync/atomic"

// Resource is how many things of one kind are alive in this process.
type Resource struct {
	Name string // a plural
	Live int64
}

// LiveResources counts over all the ranks of this process, always in the same order. On the cpu backend the
// device does the counting. A GPU's driver keeps no such counts, so there it is what the runtime has made.
func LiveResources() []Resource {
	return append(deviceResources(),
		Resource{"kernels", liveKernels.Load()},
		Resource{"buffers", liveBuffers.Load()},
		Resource{"workers", liveWorkers.Load()},
	)
}

var liveKernels, liveBuffers, liveWorkers tally

type tally struct{ atomic.Int64 }

// note counts a call to the device if it succeeded, and passes its result on.
func (t *tally) note(change int64, err error) error {
	if err == nil {
		t.Add(change)
	}
	return err
}
