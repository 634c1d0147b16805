//go:build cclgen_check

package checkmode

// Enabled reports whether the program was built for the checked device.
const Enabled = true
