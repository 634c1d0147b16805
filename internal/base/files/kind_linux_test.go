package files

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileBehindAnOpenStreamIsNotReplaced(t *testing.T) {
	redirected, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, redirected.Close()) }()
	kind := Kind{Name: "anything", Is: func(*os.File) bool { return true }}
	assert.ErrorContains(t, kind.Write(fmt.Sprint("/dev/fd/", redirected.Fd()), []byte("new")), "an open stream")
	assert.NoError(t, kind.Write(redirected.Name(), []byte("new")))
}
