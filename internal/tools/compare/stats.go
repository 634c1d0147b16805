package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// trimmedPercent of the values at each end are set aside, so that a neighbour's burst of work decides nothing.
const trimmedPercent = 15

// estimate is a mean with the variance of that mean, and that variance's degrees of freedom.
type estimate struct{ mean, variance, freedom float64 }

// trimmedMean has Yuen's variance, from the winsorised values. One value gives a mean alone.
func trimmedMean(values []float64) estimate {
	sorted := slices.Sorted(slices.Values(values))
	cut := len(sorted) * trimmedPercent / 100
	kept := sorted[cut : len(sorted)-cut]
	for i, value := range sorted {
		sorted[i] = min(max(value, kept[0]), kept[len(kept)-1])
	}
	centre, squares := mean(sorted), 0.0
	for _, value := range sorted {
		squares += (value - centre) * (value - centre)
	}
	n := float64(len(kept))
	return estimate{mean: mean(kept), variance: squares / (n * (n - 1)), freedom: n - 1}
}

// minus is the difference of two independent estimates, with Welch's degrees of freedom.
func (e estimate) minus(other estimate) estimate {
	difference := estimate{mean: e.mean - other.mean, variance: e.variance + other.variance, freedom: e.freedom + other.freedom}
	if weights := e.variance*e.variance/e.freedom + other.variance*other.variance/other.freedom; weights > 0 {
		difference.freedom = difference.variance * difference.variance / weights
	}
	return difference
}

// margin is the distance that the error exceeds in one direction with the given chance, by Student's t.
func (e estimate) margin(chance float64) float64 {
	x := mathext.InvRegIncBeta(e.freedom/2, 0.5, 2*chance)
	return math.Sqrt(e.variance * e.freedom * (1/x - 1))
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}
