package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build"
	"github.com/cclgen/cclgen/internal/cli"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
)

const root = "../../.."

var long = os.Getenv("CCLGEN_LONG") != ""

// sweep picks the full list or count for the long tests, and the sample otherwise.
func sweep[T any](sample, full T) T {
	if long {
		return full
	}
	return sample
}

func onlyInLongTests(t *testing.T) {
	t.Helper()
	if !long {
		t.Skip("only in the long tests")
	}
}

func skipUnlessCI(t *testing.T, lack error) {
	t.Helper()
	if lack != nil && os.Getenv("CI") == "" {
		t.Skip(lack)
	}
	require.NoError(t, lack)
}

func shipped(name string) string { return filepath.Join(root, "recipes", name+".yaml") }
func awkward(name string) string { return filepath.Join(root, "testdata", "recipes", name+".yaml") }

func glob(t *testing.T, pattern ...string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(append([]string{root}, pattern...)...))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// writeFile saves a text in a folder of its own, and returns its path.
func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func writeRecipe(t *testing.T, text string) string { return writeFile(t, "recipe.yaml", text) }

func filesIn(t *testing.T, dir string) []os.DirEntry {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	return entries
}

// mainOf returns a program of testdata, to take the place of a harness's own.
func mainOf(t *testing.T, name string) []byte {
	return []byte(readFile(t, "testdata/"+name+"/main.go"))
}

func load(t *testing.T, recipe string) *program.Program {
	t.Helper()
	p, err := check.Load(recipe)
	require.NoError(t, err)
	return p
}

// harness builds a recipe. Unless its source is edited, the compiler must have nothing to say.
func harness(t *testing.T, recipe string, request build.Request) string {
	t.Helper()
	var warnings bytes.Buffer
	request.Program, request.Log = load(t, recipe), &warnings
	binary, err := build.Harness(t.Context(), request)
	require.NoError(t, err)
	if request.Edit == nil {
		require.Empty(t, warnings.String())
	}
	return binary
}

// replacing edits the one place in the CUDA source that holds old.
func replacing(t *testing.T, old, replacement string) func(map[string][]byte) {
	return func(files map[string][]byte) {
		for name, text := range files {
			if strings.HasSuffix(name, ".cu") {
				require.Equal(t, 1, bytes.Count(text, []byte(old)), "places that hold %q", old)
				files[name] = bytes.Replace(text, []byte(old), []byte(replacement), 1)
			}
		}
	}
}

type outcome struct {
	code           int
	stdout, stderr string
	state          *os.ProcessState
}

func (o outcome) String() string { return o.stdout + o.stderr }

func execute(t *testing.T, binary string, args ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, binary, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	var exit *exec.ExitError
	if err := command.Run(); !errors.As(err, &exit) {
		require.NoError(t, err)
	}
	return outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String(), command.ProcessState}
}

// succeeds is execute, and requires exit 0.
func succeeds(t *testing.T, binary string, args ...string) outcome {
	t.Helper()
	got := execute(t, binary, args...)
	require.Equal(t, 0, got.code, "%v\n%s", args, got)
	return got
}

func runCLI(args ...string) outcome {
	var stdout, stderr strings.Builder
	return outcome{code: cli.Main(args, &stdout, &stderr), stdout: stdout.String(), stderr: stderr.String()}
}

func buildCommand(t *testing.T) string {
	t.Helper()
	cclgen := filepath.Join(t.TempDir(), "cclgen")
	succeeds(t, "go", "build", "-o", cclgen, root+"/cmd/cclgen")
	return cclgen
}

func sharedLibrary(t *testing.T, source string) string {
	t.Helper()
	library := filepath.Join(t.TempDir(), filepath.Base(source)+".so")
	succeeds(t, "cc", "-shared", "-fPIC", "-o", library, source)
	return library
}

// passes runs a harness briefly and requires a PASS.
func passes(t *testing.T, binary string, args ...string) outcome {
	t.Helper()
	got := succeeds(t, binary, append([]string{"--iters", "2", "--warmup", "0"}, args...)...)
	require.Contains(t, got.stdout, "PASS")
	return got
}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func sizeFlags(sizes string) []string {
	var flags []string
	for size := range strings.FieldsSeq(sizes) {
		flags = append(flags, "--size", size)
	}
	return flags
}

func on(ranks, sizes string) []string { return append(sizeFlags(sizes), "--ranks", ranks) }
