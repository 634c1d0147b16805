//go:build cuda || hip

package cclgenrt

// A GPU's matrices are multiplied by the vendor's BLAS alone.

func checkGEMMChoice() error { return nil }

func addGEMMChoice(map[string]string) {}
