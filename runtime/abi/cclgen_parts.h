// The parts of the runtime that not every program needs. Where gen turns one off in a module's copy, it leaves out
// the part's files, which internal/build/gen/parts.go lists.
#pragma once

#define CCLGEN_WITH_BLAS 1     // matrix products on the cpu backend
#define CCLGEN_WITH_HARNESS 1  // hand-written kernels, and the bare calls of a benchmark
