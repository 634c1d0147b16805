//go:build cuda

package cclgenrt

const (
	backend      = "cuda"
	requirements = "an NVIDIA GPU and a driver for this CUDA version (see nvidia-smi and CUDA_VISIBLE_DEVICES)"
)
