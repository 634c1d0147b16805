// The oracle's own matrix product. It has nothing in common with the cpu backend's, which it judges.
#include <stdint.h>
#include <string.h>

typedef double Lanes __attribute__((vector_size(32)));
enum { kLanes = 4, kHigh = 4, kWide = 3, kStrip = 48, kSegment = 256 };

#define INLINE static inline __attribute__((always_inline))

typedef struct {
  int64_t m, n, k;
  const double *a, *b;
  double *sums, *lows, *highs;
} Product;

INLINE int64_t least(int64_t x, int64_t y) { return x < y ? x : y; }

// Adds the terms from `from` to `to` of kHigh x kWide elements. Past an edge it repeats the last row.
INLINE void add_patch(const Product* p, int64_t i, int64_t j, int64_t from, int64_t to) {
  const double *a[kHigh], *b[kWide];
  Lanes sums[kHigh][kWide] = {{{0}}};
  for (int r = 0; r < kHigh; r++) a[r] = p->a + least(i + r, p->m - 1) * p->k;
  for (int c = 0; c < kWide; c++) b[c] = p->b + least(j + c, p->n - 1) * p->k;
  int64_t at = from;
  for (; at + kLanes <= to; at += kLanes) {
    Lanes x, y[kWide];
#pragma GCC unroll 4
    for (int c = 0; c < kWide; c++) memcpy(&y[c], b[c] + at, sizeof x);
#pragma GCC unroll 4
    for (int r = 0; r < kHigh; r++) {
      memcpy(&x, a[r] + at, sizeof x);
#pragma GCC unroll 4
      for (int c = 0; c < kWide; c++) sums[r][c] += x * y[c];
    }
  }
  double totals[kHigh][kWide];
#pragma GCC unroll 4
  for (int r = 0; r < kHigh; r++)
#pragma GCC unroll 4
    for (int c = 0; c < kWide; c++) totals[r][c] = (sums[r][c][0] + sums[r][c][2]) + (sums[r][c][1] + sums[r][c][3]);

  for (int r = 0; r < least(kHigh, p->m - i); r++)
    for (int c = 0; c < least(kWide, p->n - j); c++) {
      int64_t place = (i + r) * p->n + j + c;
      double sum = p->sums[place] + totals[r][c];
      for (int64_t rest = at; rest < to; rest++) sum += a[r][rest] * b[c][rest];
      p->sums[place] = sum;
      if (!p->lows) continue;
      p->lows[place] = sum < p->lows[place] ? sum : p->lows[place];
      p->highs[place] = sum > p->highs[place] ? sum : p->highs[place];
    }
}

INLINE void add_batches(Product p, int64_t batches) {
  for (int64_t batch = 0; batch < batches; batch++) {
    for (int64_t from = 0; from < p.k; from += kSegment)
      for (int64_t strip = 0; strip < p.n; strip += kStrip)  // of b, which stays in the cache
        for (int64_t i = 0; i < p.m; i += kHigh)
          for (int64_t j = strip; j < least(strip + kStrip, p.n); j += kWide)
            add_patch(&p, i, j, from, least(from + kSegment, p.k));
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
