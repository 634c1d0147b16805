// Package tutorial follows docs/tutorial.md as a reader would.
package tutorial

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/cli"
)

// TestMain puts cclgen on the path.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"cclgen": func() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr)) },
	})
}

var (
	// block is a fenced block's language and text, after the prose that leads up to it.
	block = regexp.MustCompile("(?s)(.*?)```(\\w+)\n(.*?)```\n")
	// target is the file that the prose names last, just before its block.
	target = regexp.MustCompile("`([\\w.]+)`:\\s*$")
	// building is a line that a warm cache leaves out.
	building = regexp.MustCompile(`(?m)^cclgen: building .*\n`)
	prompt   = regexp.MustCompile(`(?m)^\$ `)
)

// TestTutorial saves the page's files and runs its console blocks, in order. An sh block needs a GPU.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../../docs/tutorial.md")
	require.NoError(t, err)
	dir := filepath.Join(t.TempDir(), "my project")
	require.NoError(t, os.Mkdir(dir, 0o777))
	ran := 0
	for _, m := range block.FindAllStringSubmatch(string(page), -1) {
		switch prose, language, text := m[1], m[2], m[3]; language {
		case "console":
			ran += runConsole(t, dir, text)
		case "yaml", "go":
			name := target.FindStringSubmatch(prose)
			require.NotNil(t, name, "no file is named for:\n%s", text)
			save(t, filepath.Join(dir, name[1]), text)
		default:
			require.Equal(t, "sh", language)
			require.Contains(t, prose, "not been run on a GPU")
		}
	}
	require.Equal(t, strings.Count(string(page), "\n$ ")-strings.Count(string(page), showStatus), ran)
	module, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	require.NoError(t, err)
	assert.NotContains(t, string(module), "require")
}

// save writes a file. A text that starts with "steps:" replaces only that last section of a recipe.
func save(t *testing.T, path, text string) {
	if strings.HasPrefix(text, "steps:") {
		old, err := os.ReadFile(path)
		require.NoError(t, err)
		head, _, _ := strings.Cut(string(old), "steps:")
		text = head + text
	}
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
}

const showStatus = "$ echo $?\n"

// runConsole runs a block's commands and counts them. Each must succeed unless the page shows its status.
func runConsole(t *testing.T, dir, text string) int {
	entries := prompt.Split(strings.ReplaceAll(text, showStatus, "\x00"), -1)[1:]
	for _, entry := range entries {
		line, shown, _ := strings.Cut(entry, "\n")
		shown, status, found := strings.Cut(shown, "\x00")
		if !found {
			status = "0"
		}
		args := strings.Fields(line)
		command := exec.CommandContext(t.Context(), args[0], args[1:]...)
		command.Dir = dir
		// With -trimpath, Go's cache serves a runtime that was compiled in another folder.
		command.Env = append(command.Environ(), "GOPROXY=off", "GOFLAGS=-trimpath", "GOWORK=off")
		var output bytes.Buffer
		command.Stdout, command.Stderr = &output, &output
		var exit *exec.ExitError
		if err := command.Run(); !errors.As(err, &exit) {
			require.NoError(t, err, line)
		}
		require.Equal(t, strings.TrimSpace(status), strconv.Itoa(command.ProcessState.ExitCode()), "%s\n%s", line, &output)
		assert.Regexp(t, pattern(building.ReplaceAllString(shown, "")), building.ReplaceAllString(output.String(), ""), line)
	}
	return len(entries)
}

var measured = regexp.MustCompile(`\d[\d.,]* ?(ns|[uµm]?s|[kKMGT]?i?B/s)\b`)

// pattern matches the output that the page shows. Times and rates may differ, and "..." is any text.
func pattern(shown string) *regexp.Regexp {
	parts := measured.Split(shown, -1)
	for i, part := range parts {
		parts[i] = strings.NewReplacer("\\.\\.\\.\n", "(?s:.*)", `\.\.\.`, ".*").Replace(regexp.QuoteMeta(part))
	}
	return regexp.MustCompile("^" + strings.Join(parts, measured.String()) + "$")
}

func TestPatternAllowsOnlyTimesAndGaps(t *testing.T) {
	shown := pattern("PASS on 4 ranks\n...\n1.5 ms, 2 GB/s\n")
	assert.Regexp(t, shown, "PASS on 4 ranks\nmore\n870 us, 0.31 GB/s\n")
	assert.NotRegexp(t, shown, "FAIL on 4 ranks\n1.5 ms, 2 GB/s\n")
	assert.NotRegexp(t, shown, "PASS on 3 ranks\n1.5 ms, 2 GB/s\n")
	assert.NotRegexp(t, shown, "PASS on 4 ranks\n1.5 ms, 2 GB/s\nwarning\n")
}
