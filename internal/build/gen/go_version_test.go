package gen

import (
	"os/exec"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen"
)

// The user's Go compiles the runtime and the harness, and may be older than the one that built cclgen.
func TestTheEmbeddedSourceNeedsNoLaterGo(t *testing.T) {
	source, err := cclgen.RuntimeSource()
	require.NoError(t, err)
	module := map[string]string{"go.mod": string(GoMod(ModulePath))}
	for name, text := range source {
		if module[name] = string(text); path.Ext(name) == ".cpp" { // which vet would compile
			module[name] = ""
		}
	}
	dir := folder(t, module)
	for tags, packages := range map[string]string{"": "./...", "cclgen_check": "./runtime"} {
		vet := exec.Command("go", "vet", "-C", dir, "-trimpath", "-stdversion", "-tags", tags, packages)
		output, err := vet.CombinedOutput()
		assert.NoError(t, err, "%s", output)
	}
}
