package oracle

/*
#cgo CFLAGS: -O3
#include <stdint.h>

void cclgen_oracle_add_products(int64_t batches, int64_t m, int64_t n, int64_t k, const double* a, const double* b,
                                double* sums, double* lows, double* highs);
*/
import "C"

import "unsafe"

// productShape describes a [batches, m, k] times b [batches, n, k], which gives [batches, m, n].
type productShape struct{ batches, m, n, k int }

// add adds the products to sums. If lows and highs are given, it widens them to the sums after each 256 terms.
func (s productShape) add(a, b, sums, lows, highs []float64) {
	first := func(x []float64, n int) *C.double {
		if x == nil {
			return nil
		}
		return (*C.double)(unsafe.SliceData(x[:s.batches*n]))
	}
	C.cclgen_oracle_add_products(C.int64_t(s.batches), C.int64_t(s.m), C.int64_t(s.n), C.int64_t(s.k),
		first(a, s.m*s.k), first(b, s.n*s.k), first(sums, s.m*s.n), first(lows, s.m*s.n), first(highs, s.m*s.n))
}
