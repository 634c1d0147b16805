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

// TestScripts runs each script in a folder that holds small.yaml. They share a cache, so that the
// runtime is compiled once.
func TestScripts(t *testing.T) {
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	require.NoError(t, err)
	cache := filepath.Join(t.TempDir(), "my cache")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
			env.Setenv("GOPROXY", "off")
			env.Setenv("CCLGEN_CACHE", cache)
			keepCompilerCache(env)
			return os.WriteFile(filepath.Join(env.WorkDir, "small.yaml"), []byte(smallRecipe), 0o666)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "verdict": verdict,
		},
	})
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
