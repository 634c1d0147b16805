package e2e

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/internal/build"
)

// workerSizes are uneven, and small enough for 16 copies. The norm's groups straddle the ranks.
var workerSizes = map[string]string{
	"moe":            "tokens=67 hidden=32 experts=5",
	"groupnorm":      "batch=2 channels=66 pixels=101 groups=3",
	"reduce_scatter": "n=10007",
}

func TestShippedRecipesPassWithWorkers(t *testing.T) {
	for name, sizes := range workerSizes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			binary := harness(t, shipped(name), build.Request{})
			for _, workers := range []int{2, 4, 16} {
				got := passes(t, binary, append(on("2", sizes), "--json", "--workers", strconv.Itoa(workers))...)
				assert.Equal(t, workers, decode[struct{ Workers int }](t, got.stdout).Workers)
			}
			passes(t, binary, on("64", sizes)...)
			passes(t, binary, append(on("5", sizes), "--workers", "3")...)
		})
	}
}

// The checked device refuses two communicators that nothing orders, so this fails unless the workers' launches
// are chained as a GPU needs.
func TestWorkersLaunchInOneOrder(t *testing.T) {
	t.Parallel()
	for i, name := range sweep([]string{"pipelines", "experts"}, []string{"pipelines", "experts", "norms", "collectives"}) {
		binary := harness(t, awkward(name), build.Request{Check: true, Dialect: bothDialects[i%2]})
		for seed, workers := range sweep([]string{"3"}, []string{"2", "4", "16"}) {
			passesChecked(t, binary, seed, "--ranks", "2", "--workers", workers)
		}
	}
}
