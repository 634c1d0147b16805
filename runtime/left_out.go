package cclgenrt

import "github.com/cclgen/cclgen/internal/program"

// A struct literal that omits a field holds 0 there, which is also a size and a param that a caller may mean. So a
// generated Sizes or Params remembers whether it began as the recipe's defaults, and only then is its 0 believed.

// GivenSize returns a field of Sizes as New takes it, which refuses a forgotten one on all ranks. Generated code calls it.
func GivenSize(value int64, fromDefaults bool) int64 {
	if value == 0 && !fromDefaults {
		return program.LeftOut
	}
	return value
}

// ParamLeftOut returns the error for a field of Params that may be forgotten. Generated code calls it.
func ParamLeftOut(kernel, field string) error {
	return errorf(ErrBadInput, "%s: Params.%s is left out or 0: set it, or start from DefaultParams(), after which it may be 0",
		kernel, field)
}
