//go:build !cuda && !hip

package cclgenrt

import (
	"os"

	"github.com/cclgen/cclgen/runtime/cpu"
)

const (
	backend      = "cpu"
	requirements = "the cpu device"

	// A cpu collective blocks inside its call, and only the abort wakes it.
	abortGrace = 0
)

// checkGEMMChoice loads no library unless the user has asked for one.
func checkGEMMChoice() error {
	if os.Getenv(cpu.GEMMVariable) == "" {
		return nil
	}
	if _, err := cpu.GEMM(); err != nil {
		return sharedError{errorf(ErrEnvironment, "%w", err)}
	}
	return nil
}

func addGEMMChoice(libraries map[string]string) {
	if choice, err := cpu.GEMM(); err == nil {
		libraries["cpu GEMM"] = choice
	}
}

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
