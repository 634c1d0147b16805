// Package processor reads what Linux says of the machine's processor. root is the folder that holds proc and sys.
package processor

import (
	"cmp"
	"io/fs"
	"runtime"
	"strconv"
	"strings"
)

const assumedCacheBytes = 64 << 20

// Name returns the processor's model, or else its architecture.
func Name(root fs.FS) string {
	text, _ := fs.ReadFile(root, "proc/cpuinfo")
	field := func(name string) string {
		for _, line := range strings.Split(string(text), "\n") {
			if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
				return strings.TrimSpace(value)
			}
		}
		return ""
	}
	if part := field("CPU part"); part != "" { // Arm has numbers in place of a name
		return "Arm implementer " + field("CPU implementer") + ", part " + part
	}
	return cmp.Or(field("model name"), runtime.GOARCH)
}

// LargestCache returns the bytes of the first core's largest cache, or a generous guess.
func LargestCache(root fs.FS) int64 {
	var largest int64
	files, _ := fs.Glob(root, "sys/devices/system/cpu/cpu0/cache/index*/size")
	for _, file := range files {
		text, _ := fs.ReadFile(root, file)
		if kibibytes, err := strconv.ParseInt(strings.TrimSuffix(string(text), "K\n"), 10, 32); err == nil {
			largest = max(largest, kibibytes<<10)
		}
	}
	return cmp.Or(largest, assumedCacheBytes)
}
