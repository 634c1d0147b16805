package build

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
)

func smallRecipe(t *testing.T) *program.Program {
	p, err := check.Source("k.yaml", []byte(`
cclgen: 1
name: k
sizes: {n: 8}
inputs: {x: {dtype: f32, shape: [n], split: n}}
outputs: {y: {dtype: f32, shape: [n], split: n}}
steps: {y: x + 1}
`))
	require.NoError(t, err)
	return p
}

// fakeGo gives the test an empty cache, and a go command that writes its output and then runs
// $THEN. It returns a count of the command's runs.
func fakeGo(t *testing.T) (runs func() int) {
	dir := t.TempDir()
	script := `#!/bin/sh
echo >> "$0.runs"
while [ "$1" != -o ]; do shift; done
echo binary > "$2"
eval "$THEN"
`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go"), []byte(script), 0o777))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("CCLGEN_CACHE", filepath.Join(dir, "cache"))
	t.Setenv("THEN", "")
	return func() int {
		lines, _ := os.ReadFile(filepath.Join(dir, "go.runs"))
		return len(lines)
	}
}

func TestKeyCoversWhatAffectsTheBinary(t *testing.T) {
	fakeGo(t)
	p := smallRecipe(t)
	key := func(request Request) string {
		request.Program = p
		job, err := newJob(t.Context(), request)
		require.NoError(t, err)
		return job.key()
	}
	seen := map[string]string{key(Request{}): "the default"}
	differs := func(what string, request Request) {
		assert.Empty(t, seen[key(request)], "%s has the key of another build", what)
		seen[key(request)] = what
	}
	t.Setenv("GOFLAGS", "-race")
	assert.Contains(t, seen, key(Request{Backend: toolchain.CPU, Dialect: toolchain.CUDA}))

	differs("dialect", Request{Dialect: toolchain.HIP})
	differs("check", Request{Check: true})
	differs("portable", Request{Portable: true})
	differs("main", Request{Main: []byte("package main")})
	differs("edit", Request{Edit: func(files map[string][]byte) { files["k.cu"] = nil }})
	for name, value := range map[string]string{"CXX": "g++ -w", "CGO_CXXFLAGS": "-g3", "CGO_LDFLAGS": "-lm", "CPATH": "/x"} {
		t.Setenv(name, value)
		differs(name, Request{})
	}
	host, err := toolchain.FindHost()
	require.NoError(t, err)
	require.NoError(t, os.Chtimes(host.Go[0], time.Time{}, time.Unix(1, 0)))
	differs("a new Go", Request{})
}

func TestConcurrentRequestsBuildOnce(t *testing.T) {
	runs := fakeGo(t)
	t.Setenv("THEN", "sleep 0.3; echo a warning")
	p := smallRecipe(t)
	logs := make(chan string)
	for range 4 {
		go func() {
			var log bytes.Buffer
			path, err := Harness(t.Context(), Request{Program: p, Log: &log})
			assert.NoError(t, err)
			assert.FileExists(t, path)
			logs <- log.String()
		}()
	}
	for range 4 {
		assert.Equal(t, "a warning\n", <-logs)
	}
	_, err := Harness(t.Context(), Request{Program: p, OnCompile: func() { t.Error("the cache missed") }})
	require.NoError(t, err)
	assert.Equal(t, 1, runs())
}

func TestFailedOrInterruptedBuildLeavesNoBinary(t *testing.T) {
	runs := fakeGo(t)
	request := Request{Program: smallRecipe(t)}
	t.Setenv("THEN", "echo disk full; exit 1")
	_, err := Harness(t.Context(), request)
	require.ErrorContains(t, err, "disk full")

	t.Setenv("THEN", "sleep 600")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for runs() < 2 && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	_, err = Harness(ctx, request)
	require.ErrorIs(t, err, context.Canceled)

	t.Setenv("THEN", "")
	_, err = Harness(t.Context(), request)
	require.NoError(t, err)
	assert.Equal(t, 3, runs())
}

func TestWaitForTheLockEndsWithTheContext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := lock(t.Context(), path)
	require.NoError(t, err)
	defer unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = lock(ctx, path)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestTrimRemovesOnlyOldEntries(t *testing.T) {
	c := cache{t.TempDir()}
	old, used, notes := c.entry("harness-"+strings.Repeat("a", 32)).dir, c.entry("harness-"+strings.Repeat("b", 32)).dir, c.dir+"/notes"
	for _, dir := range []string{old, used, notes} {
		require.NoError(t, os.Mkdir(dir, 0o777))
		require.NoError(t, os.Chtimes(dir, time.Time{}, time.Now().Add(-2*keepUnused)))
	}
	markUsed(used)
	c.trim()
	assert.NoDirExists(t, old)
	assert.DirExists(t, used)
	assert.DirExists(t, notes)
}
