package cli

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"cclgen": func() { os.Exit(Main(os.Args[1:], os.Stdout, os.Stderr)) },
	})
}

const smallRecipe = `cclgen: 1
name: small
sizes: {n: 10}
params: {scale: 2}
inputs: {x: {dtype: f32, shape: [n], partial: sum}}
outputs: {y: {dtype: f32, shape: [n], split: n}}
steps:
  total: {reduce_scatter: x, split: n}
  y: total * scale
`

// runScripts runs each script offline, in a folder that holds small.yaml, with further variables.
func runScripts(t *testing.T, params testscript.Params, variables ...string) {
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	require.NoError(t, err)
	goCache, moduleCache, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	variables = append(variables, "GOCACHE="+goCache, "GOMODCACHE="+moduleCache, "GOPROXY=off")
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, variables...)
		keepCompilerCache(env)
		return os.WriteFile(filepath.Join(env.WorkDir, "small.yaml"), []byte(smallRecipe), 0o666)
	}
	testscript.Run(t, params)
}

// The scripts share a cache, so that the runtime is compiled once.
func TestScripts(t *testing.T) {
	runScripts(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "verdict": verdict},
	}, "CCLGEN_CACHE="+filepath.Join(t.TempDir(), "my cache"))
}

// keepCompilerCache lets a g++ that is ccache work, although a script has no home.
func keepCompilerCache(env *testscript.Env) {
	if dir, err := os.UserCacheDir(); err == nil {
		env.Setenv("CCACHE_DIR", filepath.Join(dir, "ccache"))
	}
	for _, variable := range os.Environ() {
		if strings.HasPrefix(variable, "CCACHE_") {
			env.Vars = append(env.Vars, variable)
		}
	}
}

// exits CODE PROGRAM ARGS... runs a program and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); !errors.As(err, &exit) || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// verdict VERDICT BACKEND checks that stdout is one JSON object which has them.
func verdict(ts *testscript.TestScript, _ bool, args []string) {
	var got struct{ Verdict, Backend string }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &got))
	if got.Verdict != args[0] || got.Backend != args[1] {
		ts.Fatalf("got %v, want %v", got, args)
	}
}
