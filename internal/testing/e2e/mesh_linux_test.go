package e2e

import (
	"slices"
	"testing"

	"github.com/cclgen/cclgen/internal/build"
)

func TestRootsMeshesAndBlocksUnderALauncher(t *testing.T) {
	t.Parallel()
	flags, verify := gridFiles(t)
	openMPI.passes(t, 4, slices.Concat([]string{harness(t, writeRecipe(t, gridRecipe), build.Request{})}, flags)...)
	verify()

	flags, verify = wideCase{ranks: 3, n: 6, m: 4, blocks: "n=2,0,4 m=0,3,1"}.flags(t)
	openMPI.passes(t, 3, slices.Concat([]string{harness(t, writeRecipe(t, everyCollective), build.Request{})}, flags)...)
	verify()
}
