package check_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/check"
)

func TestReferenceExamples(t *testing.T) {
	page, err := os.ReadFile("../../docs/recipes.md")
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(cclgen: 1\n.*?)```").FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		_, err := check.Source("example.yaml", []byte(example[1]))
		assert.NoError(t, err)
	}

	broken := strings.NewReplacer("  total: {reduce_scatter: part, split: m}\n", "", "total +", "part +").Replace(examples[0][1])
	_, err = check.Source("linear.yaml", []byte(broken))
	require.Error(t, err)
	assert.Contains(t, string(page), err.Error())
}
