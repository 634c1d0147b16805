// Command cclgen compiles recipes for distributed kernels to Go, CUDA and HIP, and runs them.
package main

import (
	"os"

	"github.com/cclgen/cclgen/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
