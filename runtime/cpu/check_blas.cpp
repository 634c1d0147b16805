//go:build cclgen_check

// BLAS on the checked device: the fast device's product, as work on the handle's stream.
#include <cstring>

#include "check_device.h"
#include "gemm.h"

using namespace cclgen_check;

namespace {

// Touches each stored column by itself if there are gaps between them, as around a chunk of a matrix.
bool add_matrix(std::vector<Touch>& touches, const cclgen_cpu_matrix& matrix, int64_t rows, int64_t columns,
                int64_t batches, bool write, const Place& call) {
  if (matrix.transposed) std::swap(rows, columns);
  if (matrix.leading == rows) rows *= std::exchange(columns, 1);
  const int64_t size = cclgen_device::element_bytes(matrix.type);
  for (int64_t batch = 0; batch < batches && rows > 0 && columns > 0; ++batch) {
    const char* const first = static_cast<const char*>(matrix.data) + batch * matrix.batch_stride * size;
    if (!add_touch(touches, first, ((columns - 1) * matrix.leading + rows) * size, write, call)) return false;
    Touch column = touches.back();
    touches.pop_back();
    for (int64_t j = 0; j < columns; ++j, column.begin += matrix.leading * size) {
      column.end = column.begin + rows * size;
      touches.push_back(column);
    }
  }
  return true;
}

}  // namespace

int cclgen_cpu_blas_create(cclgen_cpu_blas** blas, cclgen_cpu_site site) {
  if (!blas) return CCLGEN_CPU_BLAS_INVALID_VALUE;
  *blas = new (std::nothrow) cclgen_cpu_blas;
  if (!*blas) return CCLGEN_CPU_BLAS_ALLOC_FAILED;
  note_made(*blas, CCLGEN_CPU_BLAS_HANDLES, here("the creation of a BLAS handle", site));
  return CCLGEN_CPU_BLAS_SUCCESS;
}

int cclgen_cpu_blas_destroy(cclgen_cpu_blas* blas, cclgen_cpu_site site) {
  const Place call = here("the destruction of a BLAS handle, which waits for the device", site);
  Device* const device = current_device(call);
  if (!device || !note_released(blas, CCLGEN_CPU_BLAS_HANDLES, call)) return CCLGEN_CPU_BLAS_NOT_INITIALIZED;
  Lock lock(device->mutex);
  device->synchronize(lock, device->everything(), call);
  delete blas;
  return CCLGEN_CPU_BLAS_SUCCESS;
}

int cclgen_cpu_blas_set_stream(cclgen_cpu_blas* blas, cclgen_cpu_stream* stream, cclgen_cpu_site site) {
  if (!require_alive(blas, CCLGEN_CPU_BLAS_HANDLES, here("the choice of a BLAS stream", site)))
    return CCLGEN_CPU_BLAS_NOT_INITIALIZED;
  blas->stream = stream;
  return CCLGEN_CPU_BLAS_SUCCESS;
}

int cclgen_cpu_blas_gemm(cclgen_cpu_blas* blas, const cclgen_cpu_gemm* given, cclgen_cpu_site site) {
  const cclgen_cpu_gemm gemm = *given;
  auto work = std::make_shared<Work>();
  work->kind = "gemm";
  work->place = here(format("a GEMM of %lld x %lld x %lld", static_cast<long long>(gemm.m),
                            static_cast<long long>(gemm.n), static_cast<long long>(gemm.k)),
                     site);
  const Place& call = work->place;
  if (!require_alive(blas, CCLGEN_CPU_BLAS_HANDLES, call)) return CCLGEN_CPU_BLAS_NOT_INITIALIZED;
  if (const int status = cclgen_device::validate(gemm); status != CCLGEN_CPU_BLAS_SUCCESS) return status;
  if (gemm.m == 0 || gemm.n == 0 || gemm.batches == 0) return CCLGEN_CPU_BLAS_SUCCESS;
  Device* const device = device_of(blas->stream, call);
  if (halted() || !device || !add_matrix(work->touches, gemm.a, gemm.m, gemm.k, gemm.batches, false, call) ||
      !add_matrix(work->touches, gemm.b, gemm.k, gemm.n, gemm.batches, false, call) ||
      !add_matrix(work->touches, gemm.c, gemm.m, gemm.n, gemm.batches, true, call)) {
    return CCLGEN_CPU_BLAS_INVALID_VALUE;
  }
  struct {
    alignas(8) char alpha[8], beta[8];  // the caller's are gone by the time that the work runs
  } scalars{};
  std::memcpy(scalars.alpha, gemm.alpha, cclgen_device::element_bytes(gemm.compute_type));
  std::memcpy(scalars.beta, gemm.beta, cclgen_device::element_bytes(gemm.compute_type));
  work->run = [blas, gemm, scalars] {
    cclgen_cpu_gemm now = gemm;
    now.alpha = scalars.alpha;
    now.beta = scalars.beta;
    cclgen_device::multiply(*blas, now);
    return std::vector<Touch>();
  };
  Lock lock(device->mutex);
  device->issue(work, {device->or_null(blas->stream)});
  return CCLGEN_CPU_BLAS_SUCCESS;
}
