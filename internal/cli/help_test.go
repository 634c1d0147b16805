package cli

import (
	"io"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryHelpHasAnExampleWithRealFlags(t *testing.T) {
	for _, command := range Commands() {
		var help strings.Builder
		require.Zero(t, Main([]string{command.Name, "--help"}, &help, io.Discard))
		assert.Contains(t, help.String(), command.Examples[0])
		_, rest, found := strings.Cut(command.Examples[0], "cclgen "+command.Name)
		assert.True(t, found, command.Name)
		assert.NoError(t, command.Flags.Read(strings.Fields(rest)).Err())
	}
}

func TestVersionPrefersTheLinkedOne(t *testing.T) {
	commit := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.modified", Value: "true"}}
	installed := &debug.BuildInfo{Main: debug.Module{Version: "v0.3.0"}, Settings: commit}
	assert.Equal(t, "v1.2.3", versionOf("v1.2.3", installed))
	assert.Equal(t, "v0.3.0", versionOf("", installed))
	assert.Equal(t, "devel-0123456789ab+dirty", versionOf("", &debug.BuildInfo{Main: debug.Module{Version: "(devel)"}, Settings: commit}))
	assert.Equal(t, "devel", versionOf("", &debug.BuildInfo{}))
}
