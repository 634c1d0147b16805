//go:build !cuda && !hip

package harness

import (
	"testing"

	"github.com/cclgen/cclgen/internal/base/checkmode"
)

func TestCheckedFlagMustMatchTheBuild(t *testing.T) {
	if checkmode.Enabled {
		refused(t, "--check=false", "always checks")
	} else {
		refused(t, "--check", "cclgen build RECIPE --check")
		refused(t, "--trace t.json", "--trace: this binary")
	}
}
