package wire

import _ "embed"

// Header is cclgen_wire.h, for a wire that is compiled at run time.
//
//go:embed cclgen_wire.h
var Header string
