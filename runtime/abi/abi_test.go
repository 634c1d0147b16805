package abi_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Otherwise the go command would keep an object whose source has changed.
func TestTheBuildCacheSeesAllThatIsCompiled(t *testing.T) {
	const module = "github.com/cclgen/cclgen"
	for _, tags := range []string{"", "cclgen_check"} {
		listing, err := exec.Command("go", "list", "-json", "-tags="+tags, module+"/runtime/...", module+"/internal/...").Output()
		require.NoError(t, err)
		users := 0
		for packages := json.NewDecoder(bytes.NewReader(listing)); packages.More(); {
			var p struct {
				ImportPath                                          string
				CgoCPPFLAGS, Imports, IgnoredOtherFiles, EmbedFiles []string
			}
			require.NoError(t, packages.Decode(&p))
			if slices.ContainsFunc(p.CgoCPPFLAGS, func(flag string) bool { return strings.HasSuffix(flag, "abi") }) {
				users++
				assert.Contains(t, p.Imports, module+"/runtime/abi", "%s includes its headers", p.ImportPath)
			}
			for _, name := range p.IgnoredOtherFiles {
				if path.Ext(name) == ".cpp" {
					assert.Contains(t, p.EmbedFiles, name, "a unity file of %s includes it", p.ImportPath)
				}
			}
		}
		assert.Positive(t, users)
	}
}
