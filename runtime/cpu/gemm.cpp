//go:build ignore

#include "gemm.h"

#include <algorithm>

#include "cclgen_cpu_bits.h"
#include "gemm_library.h"

namespace cclgen_device {
namespace {

bool is_supported(const cclgen_cpu_gemm& gemm) {
  const int type = gemm.a.type;
  if (gemm.b.type != type || (gemm.c.type != gemm.compute_type && gemm.c.type != type)) return false;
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
    const Product product{gemm.a.type, x, y, gemm.k, batch_of(gemm.c, batch), 1, gemm.c.leading, alpha, beta};
    if (!multiply_by_library(product)) best_loops().multiply(product, blas.workspace);
  }
  return CCLGEN_CPU_BLAS_SUCCESS;
}

// A 16-bit result is made in f32, tile by tile, and rounded once.
int run_narrow(cclgen_cpu_blas& blas, const cclgen_cpu_gemm& gemm) {
  using namespace cclgen_cpu;
  constexpr int64_t side = 64;
  if (!gemm.c.data) return CCLGEN_CPU_BLAS_INVALID_VALUE;
  const bool is_f16 = gemm.c.type == CCLGEN_CPU_F16;
  const auto from = [](cclgen_cpu_matrix matrix, int64_t batch, int64_t elements) {
    if (matrix.data) matrix.data = batch_of(matrix, batch) + elements * element_bytes(matrix.type);
    return matrix;
  };
  float wide[side * side];
  for (int64_t batch = 0; batch < gemm.batches; ++batch) {
    for (int64_t column = 0; column < gemm.n; column += side) {
      for (int64_t row = 0; row < gemm.m; row += side) {
        cclgen_cpu_gemm tile = gemm;
        tile.m = std::min(side, gemm.m - row);
        tile.n = std::min(side, gemm.n - column);
        tile.batches = 1;
        tile.a = from(gemm.a, batch, row * (gemm.a.transposed ? gemm.a.leading : 1));
        tile.b = from(gemm.b, batch, column * (gemm.b.transposed ? 1 : gemm.b.leading));
        tile.c = {wide, CCLGEN_CPU_F32, 0, side, 0};
        uint16_t* const c =
            reinterpret_cast<uint16_t*>(batch_of(gemm.c, batch)) + column * gemm.c.leading + row;
        const auto each = [&](auto visit) {
          for (int64_t j = 0; j < tile.n; ++j) {
            for (int64_t i = 0; i < tile.m; ++i) visit(c[j * gemm.c.leading + i], wide[j * side + i]);
          }
        };
        each([&](uint16_t narrow, float& x) { x = is_f16 ? f16_to_float(narrow) : bf16_to_float(narrow); });
        if (const int status = run<float>(blas, tile)) return status;
        each([&](uint16_t& narrow, float x) { narrow = is_f16 ? float_to_f16(x) : float_to_bf16(x); });
      }
    }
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

int validate_lists(const cclgen_cpu_gemm* groups, int64_t count) {
  if (count < 0) return CCLGEN_CPU_BLAS_INVALID_VALUE;
  for (const cclgen_cpu_gemm* g = groups; g < groups + count; ++g) {
    if (const int status = validate(*g)) return status;
    if (g->batches > 0 && (!g->a.data || !g->b.data || !g->c.data)) return CCLGEN_CPU_BLAS_INVALID_VALUE;
  }
  return CCLGEN_CPU_BLAS_SUCCESS;
}

cclgen_cpu_gemm listed(cclgen_cpu_gemm group, int64_t batch) {
  for (cclgen_cpu_matrix* matrix : {&group.a, &group.b, &group.c}) {
    matrix->data = static_cast<const void* const*>(matrix->data)[batch];
  }
  group.batches = 1;
  return group;
}

int multiply(cclgen_cpu_blas& blas, const cclgen_cpu_gemm& g) {
  if (g.m == 0 || g.n == 0 || g.batches == 0) return CCLGEN_CPU_BLAS_SUCCESS;
  if (g.c.type != g.compute_type) return run_narrow(blas, g);
  return g.compute_type == CCLGEN_CPU_F64 ? run<double>(blas, g) : run<float>(blas, g);
}

}  // namespace cclgen_device
