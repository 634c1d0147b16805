#include "gemm.h"

namespace cclgen_device {
namespace {

bool is_supported(const cclgen_cpu_gemm& gemm) {
  const int type = gemm.a.type;
  if (gemm.b.type != type || gemm.c.type != gemm.compute_type) return false;
  if (gemm.compute_type == CCLGEN_CPU_F64) return type == CCLGEN_CPU_F64;
  return gemm.compute_type == CCLGEN_CPU_F32 &&
         (type == CCLGEN_CPU_F16 || type == CCLGEN_CPU_BF16 || type == CCLGEN_CPU_F32);
}

bool holds(const cclgen_cpu_matrix& matrix, int64_t rows, int64_t columns) {
  return matrix.leading >= 1 && matrix.leading >= (matrix.transposed ? columns : rows);
}

char* batch_of(const cclgen_cpu_matrix& matrix, int64_t batch) {
  char* data = static_cast<char*>(const_cast<void*>(matrix.data));
  return data + batch * matrix.batch_stride * element_bytes(matrix.type);
}

// c = beta * c, for a product with no terms.
template <class T>
void scale(const cclgen_cpu_gemm& gemm, int64_t batch, T beta) {
  T* column = reinterpret_cast<T*>(batch_of(gemm.c, batch));
  for (int64_t j = 0; j < gemm.n; ++j, column += gemm.c.leading) {
    for (int64_t i = 0; i < gemm.m; ++i) column[i] = beta == 0 ? 0 : beta * column[i];
  }
}

template <class T>
int run(cclgen_cpu_blas& blas, const cclgen_cpu_gemm& gemm) {
  const T alpha = *static_cast<const T*>(gemm.alpha), beta = *static_cast<const T*>(gemm.beta);
  const bool has_terms = gemm.k > 0 && alpha != 0;
  if (!gemm.c.data || (has_terms && (!gemm.a.data || !gemm.b.data))) return CCLGEN_CPU_BLAS_INVALID_VALUE;
  for (int64_t batch = 0; batch < gemm.batches; ++batch) {
    if (!has_terms) {
      scale(gemm, batch, beta);
      continue;
    }
    const Factor x{batch_of(gemm.a, batch), gemm.m, gemm.a.leading, gemm.a.transposed != 0};
    const Factor y{batch_of(gemm.b, batch), gemm.n, gemm.b.leading, gemm.b.transposed == 0};
    best_loops().multiply(
        {gemm.a.type, x, y, gemm.k, batch_of(gemm.c, batch), 1, gemm.c.leading, alpha, beta}, blas.workspace);
  }
  return CCLGEN_CPU_BLAS_SUCCESS;
}

}  // namespace

int validate(const cclgen_cpu_gemm& g) {
  if (g.m < 0 || g.n < 0 || g.k < 0 || g.batches < 0 || !g.alpha || !g.beta || g.c.transposed ||
      !holds(g.a, g.m, g.k) || !holds(g.b, g.k, g.n) || !holds(g.c, g.m, g.n)) {
    return CCLGEN_CPU_BLAS_INVALID_VALUE;
  }
  return is_supported(g) ? CCLGEN_CPU_BLAS_SUCCESS : CCLGEN_CPU_BLAS_NOT_SUPPORTED;
}

int multiply(cclgen_cpu_blas& blas, const cclgen_cpu_gemm& g) {
  if (g.m == 0 || g.n == 0 || g.batches == 0) return CCLGEN_CPU_BLAS_SUCCESS;
  return g.compute_type == CCLGEN_CPU_F64 ? run<double>(blas, g) : run<float>(blas, g);
}

}  // namespace cclgen_device
