#pragma once

#include "memory.h"

namespace cclgen_check {

// Marks the elements of a product's result that come of leftovers: a row for each such row of a, a column for
// each such column of b, and unless beta is 0 those that held leftovers before. The rest count as written.
void follow_leftovers(const cclgen_cpu_gemm& gemm, const Place& call);

}  // namespace cclgen_check
