//go:build cclgen_check && (cuda || hip)

package cclgenrt

// The compiler's complaint about this line is the message.
var _ int = "the tag cclgen_check needs the cpu backend: drop the tag cuda or hip (cclgen_hip_dialect checks the HIP source)"
