//go:build cclgen_check

package checked

// Enabled reports whether the program was built for the checked device.
const Enabled = true
