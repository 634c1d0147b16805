// Package gpucode tests the generated GPU code for what can be seen without a GPU. docs/contributing.md lists the rules.
package gpucode
