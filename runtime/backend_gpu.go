//go:build cuda || hip

package cclgenrt

import "time"

// An abort frees the communicator, so a polling wait gets time to let go of it first.
const abortGrace = 500 * time.Millisecond

// A GPU's matrices are multiplied by the vendor's BLAS alone.

func checkGEMMChoice() error { return nil }

func addGEMMChoice(map[string]string) {}

func deviceResources() []Resource { return nil }
