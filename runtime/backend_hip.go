//go:build hip

package cclgenrt

const (
	backend      = "hip"
	requirements = "an AMD GPU and its amdgpu driver (see rocminfo and HIP_VISIBLE_DEVICES)"
)
