package cclgen

import _ "embed" // for the directive below

// KernelABI is the C interface of a kernel. Generated sources hold a copy, so that they stand alone.
//
//go:embed runtime/abi/kernel_abi.h
var KernelABI string
