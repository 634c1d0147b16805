//go:build !cuda && !hip

package harness

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/internal/base/checkmode"
	"github.com/cclgen/cclgen/internal/base/exit"
)

func TestCheckedFlagMustMatchTheBuild(t *testing.T) {
	refused := map[string]string{"--check": "cclgen build RECIPE --check", "--trace t.json": "--trace: this binary"}
	if checkmode.Enabled {
		refused = map[string]string{"--check=false": "always checks"}
	}
	for args, want := range refused {
		code, _, stderr := run(args)
		assert.Equal(t, exit.BadInput, code)
		assert.Contains(t, stderr, want)
	}
}
