//go:build cuda || hip

package cclgenrt

import "context"

// connectData has nothing to connect, since the communicator moves the buffers.
func (j *Job) connectData(context.Context) (disconnect func(), err error) {
	name := "NCCL"
	if backend == "hip" {
		name = "RCCL"
	}
	j.dataPath.Store(&name)
	return func() {}, nil
}

func wireCause() string { return "" }
