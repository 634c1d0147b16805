package check_test

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
)

func TestRepositoryRecipesLoad(t *testing.T) {
	for _, pattern := range []string{"../../../recipes/*.yaml", "../../../testdata/cases/*/recipe.yaml"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			p, err := check.Load(path)
			require.NoError(t, err)
			_, err = p.Bind(4, nil)
			require.NoError(t, err)

			text, err := json.Marshal(p)
			require.NoError(t, err)
			var back program.Program
			require.NoError(t, json.Unmarshal(text, &back))
			assert.Equal(t, p, &back, "%s must survive JSON", path)
		}
	}
}

func TestUnreadableRecipe(t *testing.T) {
	dir := t.TempDir()
	_, err := check.Load(filepath.Join(dir, "absent.yaml"))
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, "absent.yaml: cannot read the recipe")
	_, err = check.Load(dir)
	assert.ErrorContains(t, err, "cannot read the recipe: is a directory")
}
