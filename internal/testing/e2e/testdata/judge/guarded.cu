// guarded.yaml, less the guard that the param fault names. Ordinary inputs show none of them.
#include <cuda_bf16.h>
#include <cuda_runtime.h>
#include <math.h>
#include <mpi.h>
#include <stdint.h>

enum Fault { kNone, kNoMaximum, kMaximumFromZero, kMaximumSkipsLast, kOnlyMinusOnePads, kNoEps, kKeepsNaN, kKeepsMinusInf };

__global__ void each_row(float* lse, float* picked, __nv_bfloat16* normed, const int32_t* ids, const float* x, const float* y,
                         int64_t cols, int fault) {
  const int64_t row = blockIdx.x;
  x += row * cols;
  float top = fault == kMaximumFromZero ? 0 : -INFINITY, total = 0;
  for (int64_t c = 0; c < cols - (fault == kMaximumSkipsLast); c++) top = fmaxf(top, x[c]);
  if (fault == kNoMaximum) top = 0;
  for (int64_t c = 0; c < cols; c++) total += expf(x[c] - top);
  lse[row] = top + logf(total);

  const bool pads = fault == kOnlyMinusOnePads ? ids[row] == -1 : ids[row] < 0;
  picked[row] = pads ? 0 : x[max(ids[row], 0)];

  const bool wild = (isnan(y[row]) && fault != kKeepsNaN) || y[row] == INFINITY || (y[row] == -INFINITY && fault != kKeepsMinusInf);
  const float tame = wild ? 0 : y[row];
  normed[row] = __float2bfloat16(fminf(tame * rsqrtf(tame * tame + (fault == kNoEps && !wild ? 0 : 1e-12f)), 2));
}

extern "C" void guarded_mpi(float* lse, float* picked, __nv_bfloat16* normed, const int32_t* ids, const float* x, const float* y,
                            int64_t cols, double fault, int64_t rows, MPI_Fint, uint8_t*, int64_t) {
  each_row<<<rows, 1>>>(lse, picked, normed, ids, x, y, cols, static_cast<int>(fault));
  cudaDeviceSynchronize();
}
