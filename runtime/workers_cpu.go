//go:build !cuda && !hip

package cclgenrt

import "github.com/cclgen/cclgen/runtime/cpu"

func deviceResources() []Resource {
	counts := cpu.Counts()
	return []Resource{
		{"communicators", counts.Communicators.Live},
		{"streams", counts.Streams.Live},
		{"events", counts.Events.Live},
		{"allocations", counts.Allocations.Live},
		{"BLAS handles", counts.BLASHandles.Live},
	}
}
