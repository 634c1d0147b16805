// Package abi holds the C headers that several packages share. It has no API for programs.
//
// Go's build cache sees only a package's own files, and the compiled form of what it imports. So a package that
// includes one of these headers also imports this one, whose compiled form changes with each of them.
package abi

import "embed"

// Headers holds them all.
//
//go:embed *.h
var Headers embed.FS
