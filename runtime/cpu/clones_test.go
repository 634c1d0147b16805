//go:build !cuda && !hip

package cpu_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A loop body that is left outside its kernel is compiled once, for no vector unit.
func TestEachVersionOfAKernelHoldsItsWholeLoop(t *testing.T) {
	t.Parallel()
	object := filepath.Join(t.TempDir(), "moe.o")
	compile(t, "-O3", "-x", "c++", "-c", "../../examples/moe/moe/moe.cu", "-o", object)
	symbols := run(t, "nm", "-C", object)
	if !strings.Contains(symbols, ".resolver") && os.Getenv("CI") == "" {
		t.Skip("this compiler makes one version of a kernel")
	}
	assert.Regexp(t, `kernel_out\(.*\.resolver`, symbols)
	assert.Empty(t, regexp.MustCompile(`kernel_\w+\(.*lambda.*operator\(\)`).FindAllString(symbols, -1))
}
