package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/testing/standin"
)

// TestGenScripts plays a user's module, offline. $CHECKOUT is this repository, and the conditions
// [cuda] and [hip] hold where that backend can be built. In CI they always hold.
func TestGenScripts(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	require.NoError(t, err)
	goCache, moduleCache, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/gen",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "CHECKOUT="+checkout, "GOCACHE="+goCache, "GOMODCACHE="+moduleCache,
				"GOPROXY=off", "GOTOOLCHAIN=local", "GOFLAGS=-buildvcs=false")
			keepCompilerCache(env)
			for _, name := range []string{"CUDA_HOME", "NCCL_HOME", "ROCM_PATH"} {
				if value := os.Getenv(name); value != "" {
					env.Setenv(name, value)
				}
			}
			return os.WriteFile(filepath.Join(env.WorkDir, "small.yaml"), []byte(smallRecipe), 0o666)
		},
		Condition: func(backend string) (bool, error) {
			_, err := toolchain.FindGPU(toolchain.Backend(backend), false)
			if backend == string(toolchain.HIP) { // the script brings its own RCCL
				_, err = exec.LookPath("hipcc")
			}
			return err == nil || os.Getenv("CI") != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "replace": replaceInFile,
			"standin": func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(standin.Build(ts.MkAbs(args[0]))) },
		},
	})
}

// replace FILE OLD NEW edits a file, which must hold OLD. In both, \r and \n stand for line ends.
func replaceInFile(ts *testscript.TestScript, _ bool, args []string) {
	unescape := strings.NewReplacer(`\r`, "\r", `\n`, "\n").Replace
	text, old := ts.ReadFile(args[0]), unescape(args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, unescape(args[2]))), 0o666))
}
