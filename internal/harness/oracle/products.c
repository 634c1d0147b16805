// The oracle's own matrix product. It has nothing in common with the cpu backend's, which it judges.
#include <stdint.h>
#include <string.h>

typedef double Lanes __attribute__((vector_size(32)));
enum { kLanes = 4, kHigh = 4, kWide = 3, kStrip = 96, kSegment = 256 };

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 4")

typedef struct {
  int64_t m, n, k;
  const double *a, *b;
  double *sums, *lows, *highs;
} Product;

INLINE int64_t least(int64_t x, int64_t y) { return x < y ? x : y; }

INLINE void add_to_row(const Product* p, int64_t place, const double* restrict terms, int64_t n) {
  double* restrict sums = p->sums + place;
  for (int64_t c = 0; c < n; c++) sums[c] += terms[c];
  if (!p->lows) return;
  double *restrict lows = p->lows + place, *restrict highs = p->highs + place;
  for (int64_t c = 0; c < n; c++) lows[c] = sums[c] < lows[c] ? sums[c] : lows[c];
  for (int64_t c = 0; c < n; c++) highs[c] = sums[c] > highs[c] ? sums[c] : highs[c];
}

// Adds the terms from `from` to `to` of kHigh x kWide elements. Past an edge it repeats the last row.
INLINE void add_patch(const Product* p, int64_t i, int64_t j, int64_t from, int64_t to, double totals[kHigh][kStrip]) {
  const double *a[kHigh], *b[kWide];
  Lanes sums[kHigh][kWide] = {{{0}}};
  UNROLLED for (int r = 0; r < kHigh; r++) a[r] = p->a + least(i + r, p->m - 1) * p->k;
  UNROLLED for (int c = 0; c < kWide; c++) b[c] = p->b + least(j + c, p->n - 1) * p->k;
  int64_t at = from;
  for (; at + kLanes <= to; at += kLanes) {
    Lanes x, y[kWide];
    UNROLLED for (int c = 0; c < kWide; c++) memcpy(&y[c], b[c] + at, sizeof x);
    UNROLLED for (int r = 0; r < kHigh; r++) {
      memcpy(&x, a[r] + at, sizeof x);
      UNROLLED for (int c = 0; c < kWide; c++) sums[r][c] += x * y[c];
    }
  }
  UNROLLED for (int r = 0; r < kHigh; r++)
    UNROLLED for (int c = 0; c < kWide; c++)
      totals[r][j % kStrip + c] = (sums[r][c][0] + sums[r][c][2]) + (sums[r][c][1] + sums[r][c][3]);
  for (; at < to; at++)
    for (int r = 0; r < kHigh; r++)
      for (int c = 0; c < kWide; c++) totals[r][j % kStrip + c] += a[r][at] * b[c][at];
}

// A strip of b stays in the cache while all of a passes by.
INLINE void add_strip(const Product* p, int64_t first, int64_t from, int64_t to) {
  int64_t width = least(kStrip, p->n - first);
  double totals[kHigh][kStrip];
  for (int64_t i = 0; i < p->m; i += kHigh) {
    for (int64_t j = first; j < first + width; j += kWide) add_patch(p, i, j, from, to, totals);
    for (int64_t r = 0; r < least(kHigh, p->m - i); r++) add_to_row(p, (i + r) * p->n + first, totals[r], width);
  }
}

INLINE void add_batches(Product p, int64_t batches) {
  for (int64_t batch = 0; batch < batches; batch++) {
    for (int64_t from = 0; from < p.k; from += kSegment)
      for (int64_t first = 0; first < p.n; first += kStrip) add_strip(&p, first, from, least(from + kSegment, p.k));
    p.a += p.m * p.k, p.b += p.n * p.k, p.sums += p.m * p.n;
    if (p.lows) p.lows += p.m * p.n, p.highs += p.m * p.n;
  }
}

#ifdef __x86_64__
__attribute__((target("avx2,fma"))) static void add_with_avx2(Product p, int64_t batches) { add_batches(p, batches); }
#endif

void cclgen_oracle_add_products(int64_t batches, int64_t m, int64_t n, int64_t k, const double* a, const double* b,
                                double* sums, double* lows, double* highs) {
  Product p = {m, n, k, a, b, sums, lows, highs};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    add_with_avx2(p, batches);
    return;
  }
#endif
  add_batches(p, batches);
}
