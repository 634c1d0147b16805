// The BLAS handle, and the checks and batches around a matrix product.
#pragma once

#include "loops.h"

// Only the pages of the workspace that a product uses become resident.
struct cclgen_cpu_blas {
  alignas(64) char workspace[cclgen_device::product_workspace_bytes];
  cclgen_cpu_stream* stream = nullptr;
};

namespace cclgen_device {

// Each returns a BLAS status. multiply takes what validate has passed.
int validate(const cclgen_cpu_gemm& gemm);
int multiply(cclgen_cpu_blas& blas, const cclgen_cpu_gemm& gemm);

}  // namespace cclgen_device
