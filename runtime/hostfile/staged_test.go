package hostfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyACommitChangesTheFileBehindALink(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(file, []byte("old"), 0o600))
	require.NoError(t, os.Symlink(file, link))
	for _, want := range []string{"old", "new"} {
		staged, err := StageOver(link)
		require.NoError(t, err)
		_, err = staged.WriteString("new")
		require.NoError(t, err)
		if want == "new" {
			require.NoError(t, staged.Commit())
		}
		staged.Discard()

		content, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Equal(t, want, string(content))
		info, err := os.Stat(file)
		require.NoError(t, err)
		assert.EqualValues(t, 0o600, info.Mode().Perm())
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Len(t, entries, 2)
	}
}
