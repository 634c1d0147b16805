// A oneDNN that multiplies bf16 on any processor, and only when it is held to one thread.
#include "cclgen_cpu_bits.h"

static int threads = 8;

extern "C" {

int omp_get_max_threads() { return threads; }
void omp_set_num_threads(int count) { threads = count; }

const int* dnnl_version() {
  static const int version[] = {3, 99, 1};
  return version;
}

int dnnl_gemm_bf16bf16f32(char a_op, char b_op, int64_t m, int64_t n, int64_t k, float alpha, const uint16_t* a,
                          int64_t lda, const uint16_t* b, int64_t ldb, float beta, float* c, int64_t ldc) {
  if (threads != 1) return 1;
  for (int64_t i = 0; i < m; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      float sum = 0;
      for (int64_t p = 0; p < k; ++p) {
        sum += cclgen_cpu::bf16_to_float(a[a_op == 'N' ? i * lda + p : p * lda + i]) *
               cclgen_cpu::bf16_to_float(b[b_op == 'N' ? p * ldb + j : j * ldb + p]);
      }
      c[i * ldc + j] = alpha * sum + (beta == 0 ? 0 : beta * c[i * ldc + j]);
    }
  }
  return 0;
}
}
