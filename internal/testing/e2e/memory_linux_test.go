package e2e

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/internal/build"
)

func TestPeakMemoryStaysNearTheTensors(t *testing.T) {
	const tensorsKiB = 128 << 10 // 64 MiB on each of 2 ranks
	for name, sizes := range map[string]string{
		"reduce_scatter": "n=16777216",
		"groupnorm":      "batch=512 channels=128 pixels=512 groups=1",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := passes(t, harness(t, shipped(name), build.Request{}), on("2", sizes)...)
			assert.Less(t, got.state.SysUsage().(*syscall.Rusage).Maxrss, int64(tensorsKiB*3/2))
		})
	}
}
