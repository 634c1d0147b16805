package e2e

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/gen"
)

const testVersion = "v0.99.1"

// runIn runs a program in dir, with env added to the environment, and returns its stdout.
func runIn(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Stderr = dir, &stderr
	command.Env = append(command.Environ(), env...)
	stdout, err := command.Output()
	require.NoError(t, err, "%s %q\n%s%s", program, args, stdout, &stderr)
	return strings.TrimSpace(string(stdout))
}

// runsShippedRecipe uses the ordinary build caches, which the other tests share, and no modules.
func runsShippedRecipe(t *testing.T, cclgen string) {
	dir := t.TempDir()
	env := []string{"GOPROXY=off", "GOMODCACHE=" + t.TempDir()}
	assert.Contains(t, runIn(t, dir, env, cclgen, "--version"), testVersion)
	runIn(t, dir, env, cclgen, "init", "moe")
	assert.Contains(t, runIn(t, dir, env, cclgen, "run", "moe.yaml", "--iters", "1", "--warmup", "0"), "PASS")
}

func TestReleaseArchiveRunsAShippedRecipe(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my downloads")
	archive := runIn(t, root, nil, ".ci/release", testVersion, dir)
	runIn(t, dir, nil, "sha256sum", "--check", "cclgen_"+testVersion[1:]+"_checksums.txt")
	runIn(t, dir, nil, "tar", "-xzf", archive)

	unpacked := strings.TrimSuffix(archive, ".tar.gz")
	for _, name := range []string{"README.md", "docs/calling.md", "recipes/moe.yaml"} {
		assert.FileExists(t, filepath.Join(unpacked, name))
	}
	cclgen := filepath.Join(unpacked, "cclgen")
	binary, err := elf.Open(cclgen)
	require.NoError(t, err)
	assert.Nil(t, binary.Section(".interp"), "the binary must be static")
	require.NoError(t, binary.Close())
	runsShippedRecipe(t, cclgen)
}

func TestGoInstallRunsAShippedRecipe(t *testing.T) {
	dir := t.TempDir()
	repository, config := filepath.Join(dir, "cclgen.git"), filepath.Join(dir, "gitconfig")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil,
		"[user]\nname = test\nemail = test@example.com\n[url %q]\ninsteadOf = https://%s\n",
		"file://"+repository, gen.ModulePath), 0o666))
	git := []string{"GIT_CONFIG_GLOBAL=" + config, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file"}

	runIn(t, dir, git, "git", "init", "--bare", repository)
	for _, args := range [][]string{{"add", "."}, {"commit", "-m", "The working tree"}, {"tag", testVersion}} {
		runIn(t, root, git, "git", append([]string{"--git-dir", repository, "--work-tree", "."}, args...)...)
	}

	// The ordinary module cache serves as the proxy. A build alone may leave out some go.mod files.
	runIn(t, root, nil, "go", "mod", "graph")
	downloads := filepath.Join(runIn(t, root, nil, "go", "env", "GOMODCACHE"), "cache", "download")
	runIn(t, dir, append(git,
		"GOPRIVATE="+gen.ModulePath, "GONOPROXY="+gen.ModulePath, "GOPROXY=file://"+downloads, "GOSUMDB=off",
		"GOMODCACHE="+filepath.Join(dir, "modules"), "GOBIN="+filepath.Join(dir, "bin"), "GOTOOLCHAIN=local",
		"GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0", // as in a release, whose compiled packages it can then use
	), "go", "install", gen.ModulePath+"/cmd/cclgen@"+testVersion)
	runsShippedRecipe(t, filepath.Join(dir, "bin", "cclgen"))
}
