package check_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/compiler/recipe"
)

func reference(t *testing.T) string {
	var pages []byte
	for _, name := range []string{"recipes.md", "steps.md"} {
		page, err := os.ReadFile("../../../docs/" + name)
		require.NoError(t, err)
		pages = append(pages, page...)
	}
	return string(pages)
}

func TestReferenceExamples(t *testing.T) {
	pages := reference(t)
	examples := regexp.MustCompile("(?s)```yaml\n(cclgen: 1\n.*?)```").FindAllStringSubmatch(pages, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		refusedOrCompiled(t, example[1])
		p, err := check.Source("example.yaml", []byte(example[1]))
		require.NoError(t, err)
		_, err = p.Bind(4, nil)
		assert.NoError(t, err)
	}

	broken := strings.NewReplacer("  total: {reduce_scatter: part, split: m}\n", "", "total +", "part +").Replace(examples[0][1])
	_, err := check.Source("linear.yaml", []byte(broken))
	require.Error(t, err)
	assert.Contains(t, pages, err.Error())
}

func TestReferenceNamesEveryWord(t *testing.T) {
	pages, words := reference(t), check.Words()
	keys := slices.Concat(recipe.TopKeys, words.InputKeys, words.ChangeKeys)
	for _, step := range words.Steps {
		keys = append(keys, step.Keys()...)
	}
	for _, key := range keys.Names() {
		assert.True(t, regexp.MustCompile("[`{ ]"+key+"[`:]").MatchString(pages), "describe the key %s in docs/steps.md or docs/recipes.md", key)
	}
	assert.Contains(t, pages, strings.Join(words.DTypes, " "))
}
