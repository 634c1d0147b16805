//go:build !cclgen_check && !cuda && !hip

// Package fast is the cpu device that does all work at once, on the thread that issues it.
// Importing it links the C functions of cclgen_cpu.h.
package fast

// #cgo CXXFLAGS: -O3 -std=c++17 -fno-strict-aliasing -Wall -Wextra
// #cgo CPPFLAGS: -I../../abi
import "C"

import (
	"embed"

	_ "github.com/cclgen/cclgen/runtime/abi"
	_ "github.com/cclgen/cclgen/runtime/cpu"
)

// This makes the build cache see the files that unity.cpp includes.
//
//go:embed *.cpp
var _ embed.FS
