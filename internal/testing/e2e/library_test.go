package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/tools/starter"
)

var (
	librarySample = []string{"moe", "groupnorm", "reduce_scatter", "cross_entropy", "moe_fp8"}
	libraryRanks  = []string{"1", "2", "3", "4", "8"}
)

func TestShippedRecipesPassAtTheirDefaultSizes(t *testing.T) {
	for _, name := range sweep(librarySample, starter.Names()) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			binary := harness(t, shipped(name), build.Request{})
			for _, ranks := range sweep([]string{"4"}, libraryRanks) {
				passes(t, binary, "--ranks", ranks)
			}
		})
	}
}

func TestShippedRecipesRaiseNoFalseAlarm(t *testing.T) {
	t.Parallel()
	for _, name := range sweep([]string{"flash_decoding"}, starter.Names()) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dialect := bothDialects[slices.Index(starter.Names(), name)%2]
			binary := harness(t, shipped(name), build.Request{Check: true, Dialect: dialect})
			for seed, ranks := range []string{"3", "4"} {
				passesChecked(t, binary, seed, append(smallSizes(t, shipped(name)), "--ranks", ranks)...)
			}
		})
	}
}

// smallSizes returns the flags that cut down a recipe's large sizes. Those that follow from others follow.
func smallSizes(t *testing.T, recipe string) []string {
	t.Helper()
	const small = 22 // even, for groups, but uneven on 3 and 4 ranks
	var flags []string
	for _, size := range load(t, recipe).Sizes {
		if size.Default.Int > small {
			flags = append(flags, "--size", fmt.Sprintf("%s=%d", size.Name, small))
		}
	}
	return flags
}
