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
	"github.com/cclgen/cclgen/internal/compiler/check"
)

const root = "../../.."

var long = os.Getenv("CCLGEN_LONG") != ""

// sweep picks the full list for the long tests, and the sample otherwise.
func sweep[T any](sample, full []T) []T {
	if long {
		return full
	}
	return sample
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

func writeRecipe(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "recipe.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// harness builds a recipe. Unless its source is edited, the compiler must have nothing to say.
func harness(t *testing.T, recipe string, request build.Request) string {
	t.Helper()
	var err error
	request.Program, err = check.Load(recipe)
	require.NoError(t, err)
	var warnings bytes.Buffer
	request.Log = &warnings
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

// passes runs a harness briefly and requires a PASS.
func passes(t *testing.T, binary string, args ...string) outcome {
	t.Helper()
	got := execute(t, binary, append([]string{"--iters", "2", "--warmup", "0"}, args...)...)
	require.Equal(t, 0, got.code, "%v\n%s", args, got)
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
