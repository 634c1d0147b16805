//go:build cuda || hip

package cclgenrt

func deviceResources() []Resource { return nil }
