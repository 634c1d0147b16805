//go:build hip

package cclgenrt

import "time"

const (
	backend      = "hip"
	requirements = "an AMD GPU and its amdgpu driver (see rocminfo and HIP_VISIBLE_DEVICES)"

	// An abort frees the communicator, so a polling wait gets time to let go of it first.
	abortGrace = 500 * time.Millisecond
)
