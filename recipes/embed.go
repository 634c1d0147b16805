// Package recipes holds the recipes that ship with cclgen.
package recipes

import "embed"

// FS holds each shipped recipe as NAME.yaml.
//
//go:embed *.yaml
var FS embed.FS
