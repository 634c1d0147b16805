//go:build cuda

package cclgenrt

import "time"

const (
	backend      = "cuda"
	requirements = "an NVIDIA GPU and a driver for this CUDA version (see nvidia-smi and CUDA_VISIBLE_DEVICES)"

	// An abort frees the communicator, so a polling wait gets time to let go of it first.
	abortGrace = 500 * time.Millisecond
)
