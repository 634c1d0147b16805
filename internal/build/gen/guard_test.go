package gen

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen"
)

var update = flag.Bool("update", false, "rename the guard in runtime/"+guardFile)

// The compiler compares a package's Go with the runtime's. It cannot compare the C that the package was compiled
// against, nor the meaning of its manifest.
var shared = regexp.MustCompile(`^(runtime/abi/(kernel_abi|cclgen_check|cclgen_cpu\w*)\.h|runtime/cpu/include/.*\.h|internal/program/\w+\.go)$`)

func TestTheGuardIsCurrent(t *testing.T) {
	source, err := cclgen.RuntimeSource()
	require.NoError(t, err)
	code, commentOrSpace := Files{}, regexp.MustCompile(`//.*|\s`)
	for name, text := range source {
		if shared.MatchString(name) {
			code[name] = commentOrSpace.ReplaceAll(text, nil)
		}
	}
	text := source["runtime/"+guardFile]
	want := "PackageIsFromAnotherCclgen_GenerateItAgain_" + code.Hash()[:8]
	if *update {
		require.NoError(t, os.WriteFile("../../../runtime/"+guardFile, bytes.Replace(text, []byte(guardIn(text)), []byte(want), 1), 0o666))
		return
	}
	assert.Equal(t, want, guardIn(text), "run `go generate . ./examples/...`")
}

func TestReplacingTheRuntimeNamesThePackagesLeftStale(t *testing.T) {
	root := folder(t, map[string]string{"go.mod": plainModule, "nested/go.mod": plainModule})
	for _, dir := range []string{"a", "deep/b", "current", "nested/c"} {
		assert.Empty(t, write(t, "k", filepath.Join(root, dir)).LeftStale)
	}
	for name, text := range contents(t, root) {
		if guard := guardIn([]byte(text)); guard != "" && !strings.HasPrefix(name, "current/") {
			require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(strings.ReplaceAll(text, guard, guard+"0")), 0o666))
		}
	}
	assert.Equal(t, []string{filepath.Join(root, "deep/b")}, write(t, "k", filepath.Join(root, "a")).LeftStale)
}
