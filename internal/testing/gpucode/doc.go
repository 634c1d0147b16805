// Package gpucode tests the generated GPU code for what can be seen without a GPU. docs/gpu.md lists the rules.
package gpucode
