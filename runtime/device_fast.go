//go:build !cclgen_check && !cuda && !hip

package cclgenrt

import _ "github.com/cclgen/cclgen/runtime/cpu/fast"
