package explain

import (
	"encoding/xml"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler"
	"github.com/cclgen/cclgen/internal/compiler/check"
)

func TestEveryRecipeAndPresetIsExplainedAndDrawn(t *testing.T) {
	for _, pattern := range []string{"recipes/*.yaml", "testdata/recipes/*.yaml", "testdata/cases/*/recipe.yaml"} {
		paths, err := filepath.Glob("../../../" + pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			t.Run(path, func(t *testing.T) { explainAtAllSizes(t, path) })
		}
	}
}

func explainAtAllSizes(t *testing.T, path string) {
	p, err := check.Load(path)
	require.NoError(t, err)
	plan, err := compiler.Compile(p)
	require.NoError(t, err)
	fits := 0
	for _, ranks := range []int{1, 2, 3, 4, 6, 64} {
		if binding, err := p.Bind(ranks, nil); err == nil {
			fits++
			assertSound(t, Of(plan, binding))
		}
	}
	assert.Positive(t, fits)
	for _, preset := range p.Presets {
		binding, err := p.Bind(64, preset.Sizes)
		require.NoError(t, err, preset.Name)
		assertSound(t, Of(plan, binding))
	}
}

func assertSound(t *testing.T, e *Explanation) {
	assert.NotRegexp(t, `(NaN|Inf|-\d+) \w*B`, e.Text())
	assert.Positive(t, e.Memory.Total)
	for _, work := range e.Work {
		assert.NotEqual(t, "kernel", work.What, "step %s has an op with no description", work.Step)
		if e.Ranks == 1 || work.Stream != "comm" {
			assert.Zero(t, work.WireBytes, work.Step)
		}
	}
	e.Recipe = "</text><script>"
	drawing, err := e.SVG()
	require.NoError(t, err)
	assert.NoError(t, xml.Unmarshal(drawing, new(struct{})))
	assert.NotContains(t, string(drawing), "<script>")
}
