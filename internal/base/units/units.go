// Package units prints amounts for people.
package units

import "fmt"

// Scale gives v in the largest of the units that it fills. Each is base times the one before.
func Scale(v, base float64, units ...string) (float64, string) {
	for len(units) > 1 && v >= base*(1-1e-9) { // a power of the base may have been rounded down
		v, units = v/base, units[1:]
	}
	return v, units[0]
}

// ScaleBytes is Scale for a number of bytes.
func ScaleBytes(n float64) (float64, string) {
	return Scale(n, 1024, "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")
}

// Bytes gives "512 B" or "1.5 MiB".
func Bytes(n float64) string {
	n, unit := ScaleBytes(n)
	if unit == "B" {
		return fmt.Sprintf("%.0f B", n)
	}
	return fmt.Sprintf("%.1f %s", n, unit)
}
