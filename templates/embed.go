// Package templates holds the text of generated CUDA and HIP. The folders cuda and hip define what
// differs by vendor, and the rest is shared.
package templates

import "embed"

// Files is the tree of templates.
//
//go:embed *.tmpl support cuda hip export
var Files embed.FS
