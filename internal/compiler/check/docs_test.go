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
	for _, key := range keys.Names() {
		assert.True(t, regexp.MustCompile("[`{ ]"+key+"[`:]").MatchString(pages), "describe the key %s in docs/steps.md or docs/recipes.md", key)
	}
	assert.Contains(t, pages, strings.Join(words.DTypes, " "))
	for _, step := range words.Steps {
		for _, key := range step.Keys().Names() {
			assert.True(t, describes(pages, step.Name, key), "in docs/steps.md, show {%s: ..., %s: ...} on one line, or list the op under Options", step.Name, key)
		}
	}
}

// describes reports whether a line has the key together with its op, since other ops may have a key of that name.
func describes(pages, op, key string) bool {
	_, collectives, _ := strings.Cut(pages, "\n## Collectives\n")
	collectives, _, _ = strings.Cut(collectives, "\n#")
	isCollective := strings.Contains(collectives, "| `{"+op+":")
	hasOp, hasKey := regexp.MustCompile("\\{"+op+":|`"+op+"`"), regexp.MustCompile("[`{ ]"+key+":")
	for line := range strings.Lines(pages) {
		if hasOp.MatchString(line) && (key == op || hasKey.MatchString(line)) {
			return true
		}
		if strings.HasPrefix(line, "| `"+key+":") && (strings.Contains(line, "| any op |") || isCollective && strings.Contains(line, "collectives")) {
			return true
		}
	}
	return false
}
