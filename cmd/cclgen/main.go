// Command cclgen compiles recipes for distributed kernels to Go, CUDA and HIP, and runs them.
package main

import (
	"os"
	"runtime/debug"

	"github.com/cclgen/cclgen/internal/cli"
)

func main() {
	// Most commands end within a tenth of a second, and would spend much of it collecting a small heap.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
