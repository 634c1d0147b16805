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
	variables := []string{"CHECKOUT=" + checkout, "GOTOOLCHAIN=local", "GOFLAGS=-buildvcs=false"}
	for _, name := range []string{"CUDA_HOME", "NCCL_HOME", "ROCM_PATH"} {
		if value := os.Getenv(name); value != "" {
			variables = append(variables, name+"="+value)
		}
	}
	runScripts(t, testscript.Params{
		Dir: "testdata/gen",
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
	}, variables...)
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
