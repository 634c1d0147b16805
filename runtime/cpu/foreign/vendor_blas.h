// The matrix products that cuBLAS and hipBLAS spell alike but for a prefix. The including header defines
// CCLGEN_BLAS(name), CCLGEN_BLAS_CONSTANT(name), the enums, and in cclgen_vendor the function blas_status and
// the classes MatrixType and ComputeType, which turn the vendor's enums into the device's element types.
#pragma once

using CCLGEN_BLAS(Handle_t) = cclgen_cpu_blas*;
// Scalars on the device are not modelled, so their mode has no name.
enum CCLGEN_BLAS(PointerMode_t) { CCLGEN_BLAS_CONSTANT(POINTER_MODE_HOST) };
enum CCLGEN_BLAS(AtomicsMode_t) {
  CCLGEN_BLAS_CONSTANT(ATOMICS_NOT_ALLOWED),
  CCLGEN_BLAS_CONSTANT(ATOMICS_ALLOWED)
};

namespace cclgen_vendor {

using BlasStatus = CCLGEN_BLAS(Status_t);

inline Notes<Stream> blas_streams;

// For settings that change only the speed, or allow less precision than the device gives.
inline BlasStatus accept_setting(cclgen_cpu_blas* blas) {
  return blas ? CCLGEN_BLAS_CONSTANT(STATUS_SUCCESS) : CCLGEN_BLAS_CONSTANT(STATUS_NOT_INITIALIZED);
}

}  // namespace cclgen_vendor

inline cclgen_vendor::BlasStatus CCLGEN_BLAS(Create)(CCLGEN_BLAS(Handle_t) * blas,
                                                     cclgen_vendor::Site site = {}) {
  const int status = cclgen_cpu_blas_create(blas, site);
  if (!status) cclgen_vendor::blas_streams.add(*blas, nullptr);
  return cclgen_vendor::blas_status(status);
}

inline cclgen_vendor::BlasStatus CCLGEN_BLAS(Destroy)(CCLGEN_BLAS(Handle_t) blas,
                                                      cclgen_vendor::Site site = {}) {
  cclgen_vendor::blas_streams.remove(blas);
  return cclgen_vendor::blas_status(cclgen_cpu_blas_destroy(blas, site));
}

inline cclgen_vendor::BlasStatus CCLGEN_BLAS(SetStream)(CCLGEN_BLAS(Handle_t) blas,
                                                        cclgen_vendor::Stream stream,
                                                        cclgen_vendor::Site site = {}) {
  if (auto* noted = cclgen_vendor::blas_streams.find(blas)) *noted = stream;
  return cclgen_vendor::blas_status(cclgen_cpu_blas_set_stream(blas, stream, site));
}

inline cclgen_vendor::BlasStatus CCLGEN_BLAS(GetStream)(CCLGEN_BLAS(Handle_t) blas,
                                                        cclgen_vendor::Stream* stream) {
  const auto* noted = cclgen_vendor::blas_streams.find(blas);
  if (!noted) return CCLGEN_BLAS_CONSTANT(STATUS_NOT_INITIALIZED);
  if (!stream) return CCLGEN_BLAS_CONSTANT(STATUS_INVALID_VALUE);
  *stream = *noted;
  return CCLGEN_BLAS_CONSTANT(STATUS_SUCCESS);
}

inline cclgen_vendor::BlasStatus CCLGEN_BLAS(SetPointerMode)(CCLGEN_BLAS(Handle_t) blas,
                                                             CCLGEN_BLAS(PointerMode_t)) {
  return cclgen_vendor::accept_setting(blas);
}
inline cclgen_vendor::BlasStatus CCLGEN_BLAS(SetAtomicsMode)(CCLGEN_BLAS(Handle_t) blas,
                                                             CCLGEN_BLAS(AtomicsMode_t)) {
  return cclgen_vendor::accept_setting(blas);
}
inline cclgen_vendor::BlasStatus CCLGEN_BLAS(SetMathMode)(CCLGEN_BLAS(Handle_t) blas, CCLGEN_BLAS(Math_t)) {
  return cclgen_vendor::accept_setting(blas);
}
inline cclgen_vendor::BlasStatus CCLGEN_BLAS(SetWorkspace)(CCLGEN_BLAS(Handle_t) blas, void*, size_t) {
  return cclgen_vendor::accept_setting(blas);
}

// A product that asks for f16 arithmetic has f16 scalars, but is summed in f32 all the same.
inline cclgen_vendor::BlasStatus CCLGEN_BLAS(GemmStridedBatchedEx)(
    CCLGEN_BLAS(Handle_t) blas, CCLGEN_BLAS(Operation_t) a_op, CCLGEN_BLAS(Operation_t) b_op, int64_t m,
    int64_t n, int64_t k, const void* alpha, const void* a, cclgen_vendor::MatrixType a_type,
    int64_t a_leading, int64_t a_stride, const void* b, cclgen_vendor::MatrixType b_type, int64_t b_leading,
    int64_t b_stride, const void* beta, void* c, cclgen_vendor::MatrixType c_type, int64_t c_leading,
    int64_t c_stride, int64_t batches, cclgen_vendor::ComputeType compute, CCLGEN_BLAS(GemmAlgo_t),
    cclgen_vendor::Site site = {}) {
  const cclgen_cpu_matrix left{a, a_type.element, a_op != CCLGEN_BLAS_CONSTANT(OP_N), a_leading, a_stride};
  const cclgen_cpu_matrix right{b, b_type.element, b_op != CCLGEN_BLAS_CONSTANT(OP_N), b_leading, b_stride};
  const cclgen_cpu_matrix out{c, c_type.element, false, c_leading, c_stride};
  cclgen_cpu_gemm gemm{m, n, k, batches, left, right, out, compute.element, alpha, beta};
  float wide_alpha, wide_beta;
  if (compute.element == CCLGEN_CPU_F16 && out.type == CCLGEN_CPU_F16 && alpha && beta) {
    wide_alpha = *static_cast<const __half*>(alpha);
    wide_beta = *static_cast<const __half*>(beta);
    gemm = {m, n, k, batches, left, right, out, CCLGEN_CPU_F32, &wide_alpha, &wide_beta};
  }
  return cclgen_vendor::blas_status(cclgen_cpu_blas_gemm(blas, &gemm, site));
}

inline cclgen_vendor::BlasStatus CCLGEN_BLAS(GemmEx)(
    CCLGEN_BLAS(Handle_t) blas, CCLGEN_BLAS(Operation_t) a_op, CCLGEN_BLAS(Operation_t) b_op, int64_t m,
    int64_t n, int64_t k, const void* alpha, const void* a, cclgen_vendor::MatrixType a_type,
    int64_t a_leading, const void* b, cclgen_vendor::MatrixType b_type, int64_t b_leading, const void* beta,
    void* c, cclgen_vendor::MatrixType c_type, int64_t c_leading, cclgen_vendor::ComputeType compute,
    CCLGEN_BLAS(GemmAlgo_t) algorithm, cclgen_vendor::Site site = {}) {
  return CCLGEN_BLAS(GemmStridedBatchedEx)(blas, a_op, b_op, m, n, k, alpha, a, a_type, a_leading, 0, b,
                                           b_type, b_leading, 0, beta, c, c_type, c_leading, 0, 1, compute,
                                           algorithm, site);
}

inline cclgen_vendor::BlasStatus CCLGEN_BLAS(GemmBatchedEx)(
    CCLGEN_BLAS(Handle_t) blas, CCLGEN_BLAS(Operation_t) a_op, CCLGEN_BLAS(Operation_t) b_op, int64_t m,
    int64_t n, int64_t k, const void* alpha, const void* const a[], cclgen_vendor::MatrixType a_type,
    int64_t a_leading, const void* const b[], cclgen_vendor::MatrixType b_type, int64_t b_leading,
    const void* beta, void* const c[], cclgen_vendor::MatrixType c_type, int64_t c_leading, int64_t batches,
    cclgen_vendor::ComputeType compute, CCLGEN_BLAS(GemmAlgo_t), cclgen_vendor::Site site = {}) {
  const cclgen_cpu_matrix left{a, a_type.element, a_op != CCLGEN_BLAS_CONSTANT(OP_N), a_leading, 0};
  const cclgen_cpu_matrix right{b, b_type.element, b_op != CCLGEN_BLAS_CONSTANT(OP_N), b_leading, 0};
  const cclgen_cpu_matrix out{c, c_type.element, false, c_leading, 0};
  const cclgen_cpu_gemm gemm{m, n, k, batches, left, right, out, compute.element, alpha, beta};
  return cclgen_vendor::blas_status(cclgen_cpu_blas_gemm_lists(blas, &gemm, 1, site));
}

#define CCLGEN_TYPED_GEMM(name, T, type)                                                                    \
  inline cclgen_vendor::BlasStatus CCLGEN_BLAS(name##StridedBatched)(                                       \
      CCLGEN_BLAS(Handle_t) blas, CCLGEN_BLAS(Operation_t) a_op, CCLGEN_BLAS(Operation_t) b_op, int64_t m,  \
      int64_t n, int64_t k, const T* alpha, const T* a, int64_t a_leading, int64_t a_stride, const T* b,    \
      int64_t b_leading, int64_t b_stride, const T* beta, T* c, int64_t c_leading, int64_t c_stride,        \
      int64_t batches, cclgen_vendor::Site site = {}) {                                                     \
    return CCLGEN_BLAS(GemmStridedBatchedEx)(                                                               \
        blas, a_op, b_op, m, n, k, alpha, a, type, a_leading, a_stride, b, type, b_leading, b_stride, beta, \
        c, type, c_leading, c_stride, batches, type, CCLGEN_BLAS_CONSTANT(GEMM_DEFAULT), site);             \
  }                                                                                                         \
  inline cclgen_vendor::BlasStatus CCLGEN_BLAS(name)(                                                       \
      CCLGEN_BLAS(Handle_t) blas, CCLGEN_BLAS(Operation_t) a_op, CCLGEN_BLAS(Operation_t) b_op, int64_t m,  \
      int64_t n, int64_t k, const T* alpha, const T* a, int64_t a_leading, const T* b, int64_t b_leading,   \
      const T* beta, T* c, int64_t c_leading, cclgen_vendor::Site site = {}) {                              \
    return CCLGEN_BLAS(name##StridedBatched)(blas, a_op, b_op, m, n, k, alpha, a, a_leading, 0, b,          \
                                             b_leading, 0, beta, c, c_leading, 0, 1, site);                 \
  }
CCLGEN_TYPED_GEMM(Sgemm, float, CCLGEN_BY_VENDOR(CUDA_R_32F, HIP_R_32F))
CCLGEN_TYPED_GEMM(Dgemm, double, CCLGEN_BY_VENDOR(CUDA_R_64F, HIP_R_64F))
CCLGEN_TYPED_GEMM(Hgemm, CCLGEN_BY_VENDOR(__half, hipblasHalf), CCLGEN_BY_VENDOR(CUDA_R_16F, HIP_R_16F))
#undef CCLGEN_TYPED_GEMM
