package gen

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDeviceCodeStaysOnlyWhileCurrent(t *testing.T) {
	overwrite := func(name, text string) { require.NoError(t, os.WriteFile(name, []byte(text), 0o666)) }
	for name, c := range map[string]struct {
		change func(archive, link string)
		kept   bool
	}{
		"nothing":       {func(_, _ string) {}, true},
		"other archive": {func(archive, _ string) { overwrite(archive, archiveMagic+"\nother") }, false},
		"no archive":    {func(archive, _ string) { require.NoError(t, os.Remove(archive)) }, false},
		"no link file":  {func(_, link string) { require.NoError(t, os.Remove(link)) }, false},
		"other package": {func(_, link string) { overwrite(filepath.Join(filepath.Dir(link), "mine.go"), "package mine") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(folder(t, map[string]string{"go.mod": plainModule, "k/libmine_cuda.a": archiveMagic + "\n"}), "k")
			changes := write(t, "k", dir)
			files, err := changes.Package.LinkFiles("cuda", []byte(archiveMagic+"\ncode"), "these settings", nil)
			require.NoError(t, err)
			require.NoError(t, changes.AddDeviceCode(files))
			require.NoError(t, changes.Apply())
			archive, link := changes.Package.DeviceFiles("cuda")
			c.change(filepath.Join(dir, archive), filepath.Join(dir, link))

			changes = write(t, "k", dir)
			assert.Equal(t, c.kept, changes.HasDeviceCode("cuda", "these settings"))
			assert.False(t, changes.HasDeviceCode("cuda", "other settings"))
			assert.False(t, changes.HasDeviceCode("hip", ""))
			left := contents(t, dir)
			assert.Equal(t, c.kept, left[archive] != "")
			assert.Equal(t, c.kept, left[link] != "")
			assert.NotEmpty(t, left["libmine_cuda.a"])
		})
	}
}
