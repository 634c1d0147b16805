package files

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var notes = Kind{Name: "a note", Is: ByHead(func(head []byte) bool { return bytes.HasPrefix(head, []byte("old")) })}

func TestOnlyAFileOfTheKindIsReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, errors.Join(
		os.WriteFile("mine", []byte("text"), 0o644), os.Symlink("mine", "link"), os.WriteFile("locked", []byte("old"), 0o444),
		os.Mkdir("folder", 0o755), syscall.Mkfifo("pipe", 0o600), os.Symlink("loop", "loop"),
		os.WriteFile("empty", nil, 0o644), os.WriteFile("earlier", []byte("old"), 0o644), os.Symlink("../later", "folder/ahead")))
	for path, want := range map[string]string{
		"mine": "mine is in the way: it is not a note", "link": "not a note", "locked": "read-only", "folder": "a folder",
		"pipe": "not a regular file", "new/": "names no file", "": "names no file", "loop": "cannot be written",
		"none/new": "cannot be written: no such file", "mine/new": "cannot be written: not a directory",
	} {
		assert.ErrorContains(t, notes.Check(path), want, path)
		assert.ErrorContains(t, notes.Write(path, []byte("new")), want, path)
	}
	for path, target := range map[string]string{"mine": "", "empty": "empty", "earlier": "earlier", "folder/ahead": "later"} {
		want := "text"
		if target != "" {
			require.NoError(t, errors.Join(notes.Check(path), notes.Write(path, []byte("new"))))
			path, want = target, "new"
		}
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, want, string(content), path)
	}

	deep := notes
	deep.MakesFolders = true
	require.NoError(t, deep.Check("a/b/c"))
	assert.NoDirExists(t, "a")
	assert.NoError(t, deep.Write("a/b/c", nil))
}

func TestOnlyACommitChangesTheFileBehindALink(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(file, []byte("old"), 0o600))
	require.NoError(t, os.Symlink(file, link))
	for _, want := range []string{"old", "new"} {
		staged, err := notes.Stage(link)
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
