package cli

import (
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryFlagIsDocumented(t *testing.T) {
	docs, err := os.ReadFile("../../docs/commands.md")
	require.NoError(t, err)
	section := func(name string) string {
		_, rest, found := strings.Cut(string(docs), "\n## "+name+"\n")
		assert.True(t, found, "docs/commands.md has no section on %s", name)
		text, _, _ := strings.Cut(rest, "\n## ")
		return text
	}
	for _, command := range commands() {
		text := section(command.Name)
		if command.Name == "build" || command.Name == "test" {
			text += section("run")
		}
		for _, flag := range command.Flags {
			names := flag.Names()
			name := dashed(names[len(names)-1])
			found := strings.Contains(text, "\n| `"+name+" ") || strings.Contains(text, "\n| `"+name+"`")
			if command.Name == benchName && strings.Contains(section("run"), "\n| `"+name+" ") {
				found = found || strings.Contains(text, "`"+name+"`")
			}
			assert.True(t, found, "docs/commands.md has no row for %s %s", command.Name, name)
		}
	}
}

func TestEveryHelpHasAnExampleWithRealFlags(t *testing.T) {
	for _, command := range commands() {
		var help strings.Builder
		require.Zero(t, Main([]string{command.Name, "--help"}, &help, io.Discard))
		_, example, _ := strings.Cut(help.String(), "Example")
		_, rest, found := strings.Cut(example, "cclgen "+command.Name)
		assert.True(t, found, "the help of %s has no example", command.Name)
		line, _, _ := strings.Cut(rest, "\n")
		_, err := arrange(newApp(io.Discard, io.Discard), slices.Insert(strings.Fields(line), 0, command.Name))
		assert.NoError(t, err)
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
