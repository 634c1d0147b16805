package checkmode

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReturnAddressesBecomeLines(t *testing.T) {
	const lines = "[lines.cpp:9 lines.cpp:14] true"
	for _, c := range []struct{ mode, link, want string }{
		{"exe", "-s=0 -w=0", lines},
		{"pie", "-s=0 -w=0", lines},
		{"exe", "-s -w", "[] false"},
	} {
		output, err := exec.Command("go", "run", "-buildmode="+c.mode, "-ldflags="+c.link, "./testdata/lines").CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.Equal(t, c.want, string(output), c)
	}
}
