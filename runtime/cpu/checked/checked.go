//go:build cclgen_check && !cuda && !hip

// Package checked is the cpu device that looks for hangs, races and bad accesses.
// Importing it links the C functions of cclgen_cpu.h.
package checked

// #cgo CXXFLAGS: -O3 -std=c++17 -fno-strict-aliasing -Wall -Wextra
// #cgo CPPFLAGS: -I../../abi
import "C"

import (
	"embed"

	_ "github.com/cclgen/cclgen/runtime/abi"
	_ "github.com/cclgen/cclgen/runtime/cpu"
)

// This makes the build cache see the files that the two unity files include.
//
//go:embed *.cpp
var _ embed.FS
