// Prints what the driver of the recipe moe passes.
#include <cuda_runtime_api.h>

#include <cstdio>

#include "moe.h"

void moe_mpi(const void*, const int32_t* expert, const float*, void*, const void* w, const void*,
             int64_t experts, int64_t, int64_t hidden_out, int64_t, int64_t tokens, MPI_Fint, uint8_t*,
             int64_t) {
  std::printf("device %d: experts=%d hidden_out=%d tokens=%d id=%d w=%x\n", bound_device,
              static_cast<int>(experts), static_cast<int>(hidden_out), static_cast<int>(tokens), expert[17],
              *static_cast<const uint16_t*>(w));
}
