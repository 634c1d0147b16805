package options

import "github.com/cclgen/cclgen/runtime/internal/launch"

// StartedBy names the launcher that started this process as one of several, if any did.
func StartedBy(getenv func(string) string) string {
	if place, found, err := launch.Detect(getenv); found && (err != nil || place.Size > 1) {
		return place.Launcher
	}
	return ""
}
