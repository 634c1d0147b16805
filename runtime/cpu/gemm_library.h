// Matrix products by oneDNN, which is loaded at run time.
//
// The device's own loops are as fast as the libraries in f32, but they have no use for a processor's bf16
// instructions. So oneDNN gets only large bf16 products on such a processor, unless CCLGEN_GEMM says otherwise.
#pragma once

#include "loops.h"

namespace cclgen_device {

// Returns false, with c as it was, if the product is left to the device's own loops.
bool multiply_by_library(const Product& product);

}  // namespace cclgen_device
