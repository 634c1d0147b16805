//go:build !cuda && !hip

package cclgenrt

import _ "github.com/cclgen/cclgen/runtime/cpu" // defines the functions of cclgen_cpu.h

const (
	backend      = "cpu"
	requirements = "the cpu device"

	// A cpu collective blocks inside its call, and only the abort wakes it.
	abortGrace = 0
)
