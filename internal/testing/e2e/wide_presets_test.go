package e2e

import (
	"testing"

	"github.com/cclgen/cclgen/internal/build"
)

func TestTheMainRecipesPassAtARealModelsSizes(t *testing.T) {
	if !long {
		t.Skip("only in the long tests")
	}
	for recipe, preset := range map[string]string{
		"moe": "mixtral_8x7b", "groupnorm": "stable_diffusion_vae", "reduce_scatter": "llama3_8b",
	} {
		passes(t, harness(t, shipped(recipe), build.Request{}), "--preset", preset, "--ranks", "4", "--timeout", "300")
	}
}
